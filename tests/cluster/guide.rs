//! Runs the commands of a page of the docs as they are printed.

use std::{
    path::{Path, PathBuf},
    process::{Command, Output},
};

use rollbook_sandbox::Sandbox;

pub struct Guide<'a> {
    sandbox: &'a Sandbox,
    kubeconfig: PathBuf,
    /// The page's `sh` blocks, each with whether it has been run.
    blocks: Vec<(String, bool)>,
}

impl<'a> Guide<'a> {
    /// The sandbox's folder stands for a clone.
    pub fn new(sandbox: &'a Sandbox, page: &str) -> Self {
        for folder in ["charts", "crds", "examples"] {
            let shipped = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
            std::os::unix::fs::symlink(shipped, sandbox.dir().join(folder)).unwrap();
        }
        Self::as_user(sandbox, page, sandbox.kubeconfig())
    }

    /// For a reader who has no clone, and only the rights of this kubeconfig.
    pub fn as_user(sandbox: &'a Sandbox, page: &str, kubeconfig: &Path) -> Self {
        let blocks = page.split("```sh\n").skip(1).map(|rest| (rest.split("```").next().unwrap().to_owned(), false));
        Self { sandbox, kubeconfig: kubeconfig.into(), blocks: blocks.collect() }
    }

    /// Runs the one block that contains `part`, whether or not it works.
    pub fn attempt(&mut self, part: &str) -> Output {
        let mut found = self.blocks.iter_mut().filter(|(block, _)| block.contains(part));
        let (Some((block, run)), None) = (found.next(), found.next()) else { panic!("not one block says: {part}") };
        *run = true;
        shell(self.sandbox, &format!("KUBECONFIG='{}'\n{block}", self.kubeconfig.display()))
    }

    /// The same, and returns what it printed.
    pub fn follow(&mut self, part: &str) -> String {
        let output = self.attempt(part);
        assert!(output.status.success(), "{part}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn not_followed(&self) -> Vec<&str> {
        self.blocks.iter().filter(|(_, run)| !run).map(|(block, _)| block.as_str()).collect()
    }
}

/// Runs shell lines as the sandbox's administrator, with its kubectl and helm and the built `rollbook`.
pub fn shell(sandbox: &Sandbox, lines: &str) -> Output {
    let programs = [sandbox.tool("kubectl").unwrap(), env!("CARGO_BIN_EXE_rollbook").into()];
    let folders = programs.map(|program| program.parent().unwrap().display().to_string());
    let path = format!("{}:{}", folders.join(":"), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command.args(["-ec", lines]).current_dir(sandbox.dir()).env("PATH", path).env("KUBECONFIG", sandbox.kubeconfig());
    command.env("KUBECACHEDIR", sandbox.dir().join("kubectl-cache")).output().unwrap()
}
