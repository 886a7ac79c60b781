//! Users and databases: logins, the statements that change them, and how a MAIN hands them to its replicas.

use super::licence;
use super::model::Model;
use super::server::Server;
use super::statement::{Failure, SystemChange};
use super::volume::Volume;

/// From 3.15, a user with every privilege that is in no list of users.
const SYSTEM_USER: &str = "memgraph_internal";

#[derive(Clone, Default)]
pub(super) struct User {
    pub password: String,
    /// Has every privilege, or none.
    pub privileged: bool,
}

/// Who a connection is. Its rights are those of the moment that it logged in.
#[derive(Clone)]
pub(super) struct Login {
    /// `None` if the server was open, whatever name was offered.
    pub user: Option<String>,
    pub privileged: bool,
}

impl Volume {
    /// False if the user exists, whose password then stays. Only the first user gets privileges.
    pub fn create_user(&mut self, name: &str, password: &str, licensed: bool) -> bool {
        let (name, privileged) = (name.to_lowercase(), self.users.is_empty() || !licensed);
        let new = !self.users.contains_key(&name);
        self.users.entry(name).or_insert_with(|| User { password: password.to_owned(), privileged });
        new
    }
}

impl Server {
    /// A coordinator, and an instance without users, accept anything but a wrong password of the system user.
    pub fn log_in(&self, name: &str, password: &str) -> Option<Login> {
        if let Some(hash) = self.config.system_user.as_ref().filter(|_| name.eq_ignore_ascii_case(SYSTEM_USER)) {
            return bcrypt::verify(password, hash)
                .ok()?
                .then(|| Login { user: Some(SYSTEM_USER.into()), privileged: true });
        }
        if self.volume.users.is_empty() {
            return Some(Login { user: None, privileged: true });
        }
        let name = name.to_lowercase();
        let user = self.volume.users.get(&name).filter(|user| user.password == password)?;
        Some(Login { user: Some(name), privileged: user.privileged })
    }

    /// Unlike other rights, this one follows changes: an anonymous connection loses it once a user exists.
    pub fn manages_transactions(&self, login: &Login) -> bool {
        match &login.user {
            Some(name) if name == SYSTEM_USER && self.config.system_user.is_some() => true,
            Some(name) => self.volume.users.get(name).is_some_and(|user| user.privileged || !self.is_licensed()),
            None => self.volume.users.is_empty(),
        }
    }

    /// Gives the name of the user or database that changed.
    fn apply(&mut self, login: &Login, change: &SystemChange) -> Result<Option<String>, Failure> {
        let (licensed, volume) = (self.is_licensed(), &mut self.volume);
        let mut edit = |name: &str, edit: &dyn Fn(&mut User) -> bool| {
            let name = name.to_lowercase();
            let user = volume.users.get_mut(&name).ok_or(format!("User '{name}' doesn't exist."))?;
            if edit(user) { Ok(Some(name)) } else { Err(Failure::from("Old password is not correct.")) }
        };
        let set = |user: &mut User, password: &str| {
            password.clone_into(&mut user.password);
            true
        };
        match change {
            SystemChange::CreateUser { password: Some(password), .. } | SystemChange::SetPassword { password, .. }
                if password.is_empty() =>
            {
                Err("The user password doesn't conform to the required strength! Regex: \".+\"".into())
            }
            SystemChange::SetPassword { name, password } => edit(name, &|user| set(user, password)),
            SystemChange::ReplacePassword { new, old } => {
                let name = login.user.as_ref().ok_or("You need to be valid user to replace password")?;
                edit(name, &|user| user.password == *old && set(user, new))
            }
            SystemChange::GrantAll(name) => edit(name, &|user| {
                user.privileged = true;
                true
            }),
            SystemChange::CreateUser { name, password, if_absent } => {
                // The server's own pattern has a range from `+` to `@`.
                if !name.chars().all(|c| c.is_ascii_alphabetic() || matches!(c, '_' | '+'..='@')) {
                    return Err("Invalid user name.".into());
                }
                match volume.create_user(name, password.as_deref().unwrap_or_default(), licensed) {
                    true => Ok(Some(name.to_lowercase())),
                    false if *if_absent => Ok(None),
                    false => Err(format!("User or role with name '{name}' already exists.").into()),
                }
            }
            SystemChange::DropUser(name) => match volume.users.remove_entry(&name.to_lowercase()) {
                Some((name, _)) => Ok(Some(name)),
                None => Err(format!("User '{name}' doesn't exist.").into()),
            },
            SystemChange::CreateDatabase(_) if !licensed => Err(licence::required_for("multi-tenancy").into()),
            SystemChange::CreateDatabase(name) => Ok(volume.databases.insert(name.clone()).then(|| name.clone())),
        }
    }
}

impl Model {
    /// Succeeds even if a replica misses the change. Without a licence they all do.
    pub(super) fn change_system(&mut self, pod: &str, login: &Login, change: &SystemChange) -> Result<(), Failure> {
        let main = self.running_mut(pod)?;
        let Some(name) = main.apply(login, change)?.filter(|_| main.is_licensed()) else {
            return Ok(());
        };
        let user = main.volume.users.get(&name).cloned();
        self.for_each_link(pod, |model, link| {
            let listener = model.listener(pod, link).filter(|_| !link.system_behind);
            let Some(replica) = listener.and_then(|replica| model.servers.get_mut(&replica)) else {
                link.system_behind = true;
                return;
            };
            match (change, user.clone()) {
                (SystemChange::CreateDatabase(_), _) if !replica.is_licensed() => link.system_behind = true,
                (SystemChange::CreateDatabase(_), _) => replica.volume.databases.extend([name.clone()]),
                (_, Some(user)) => replica.volume.users.extend([(name.clone(), user)]),
                (_, None) => replica.volume.users.retain(|other, _| *other != name),
            }
        });
        Ok(())
    }

    /// System recovery: the replica takes the MAIN's lists and deletes whatever is not on them.
    /// A MAIN without a licence sends empty lists. False if the replica holds another database's data.
    pub(super) fn recover_system(&mut self, main: &str, replica: &str) -> bool {
        let Ok(main) = self.running(main) else { return false };
        let lists = main.is_licensed().then(|| (main.volume.users.clone(), main.volume.databases.clone()));
        let (uuid, (users, databases)) = (main.volume.uuid, lists.unwrap_or_default());
        let Ok(replica) = self.running_mut(replica) else { return false };
        if replica.volume.uuid != uuid && !replica.volume.log().is_empty() {
            return false;
        }
        (replica.volume.uuid, replica.volume.users) = (uuid, users);
        if replica.is_licensed() {
            replica.volume.databases = databases;
        }
        true
    }
}
