//! Writes the journal's lines on a thread of its own. A pass never waits for it: lines that cannot be written are
//! counted, and the journal says how many once it can.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, ErrorKind, Write},
    os::fd::AsFd,
    path::{Path, PathBuf},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc},
    time::Duration,
};

use jiff::Timestamp;

/// The most that waits in memory for a slow reader or disk.
const QUEUE_BYTES: usize = 8 << 20;
/// Opening a named pipe waits for its reader. The operator starts, and later stops, without it.
const PATIENCE: Duration = Duration::from_secs(1);
/// How often the count of lost lines is tried again while nothing else is to be written.
const RETRY: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub(crate) struct Journal(Arc<(Mutex<Queue>, Condvar)>);

#[derive(Default)]
struct Queue {
    lines: VecDeque<String>,
    /// Of `lines`, and of the one that is being written.
    bytes: usize,
    lost: u64,
}

impl Journal {
    /// `-` is standard output. A wrong path is an error; a full disk is not.
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let (journal, (opened, result)) = (Self::default(), mpsc::channel());
        let (queue, path) = (journal.clone(), path.to_owned());
        std::thread::Builder::new().name("journal".into()).spawn(move || {
            let mut target = Target { path, stream: None };
            drop(opened.send(target.write_all(b"")));
            queue.serve(target)
        })?;
        match result.recv_timeout(PATIENCE) {
            Ok(Err(error)) if !matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => Err(error),
            _ => Ok(journal),
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn write(&self, line: String) {
        let mut queue = self.queue();
        if queue.bytes + line.len() > QUEUE_BYTES {
            queue.lost += 1;
            if queue.lost == 1 {
                drop(queue);
                tracing::warn!("the journal is not being written quickly enough, so decisions are left out of it");
            }
            return;
        }
        queue.bytes += line.len();
        queue.lines.push_back(line);
        self.0.1.notify_all();
    }

    /// Gives the last lines a moment to be written.
    pub(crate) fn close(&self) {
        if !self.flush(PATIENCE) {
            tracing::warn!("stopping before the journal's last lines are written");
        }
    }

    /// Whether the queue became empty in time.
    pub(super) fn flush(&self, patience: Duration) -> bool {
        let waited = self.0.1.wait_timeout_while(self.queue(), patience, |queue| queue.bytes > 0);
        waited.is_ok_and(|(queue, _)| queue.bytes == 0)
    }

    fn serve(&self, mut target: impl Write) {
        let mut failing = false;
        loop {
            let waited = self.0.1.wait_timeout_while(self.queue(), RETRY, |queue| queue.lines.is_empty());
            let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
            let line = queue.lines.pop_front();
            // What a full queue has turned away came after all that is in it.
            let lost = if failing || queue.lines.is_empty() { queue.lost } else { 0 };
            drop(queue);

            let mut gap = String::new();
            if lost > 0 {
                gap = super::encode(Timestamp::now(), serde_json::json!({ "lost": lost }));
            }
            let own = line.as_deref().unwrap_or_default();
            // A write that failed may have left half a line.
            let text = if failing { ["\n", &gap, own] } else { [own, &gap, ""] }.concat();
            let result = if text.is_empty() { Ok(()) } else { target.write_all(text.as_bytes()) };
            match (&result, std::mem::replace(&mut failing, result.is_err())) {
                (Err(error), false) => {
                    tracing::warn!("cannot write the journal, so decisions are left out of it: {error}")
                }
                (Ok(()), _) if lost > 0 => tracing::info!(lost, "the journal is being written again"),
                _ => {}
            }
            let mut queue = self.queue();
            queue.lost = if failing { queue.lost + u64::from(line.is_some()) } else { queue.lost - lost };
            queue.bytes -= own.len();
            self.0.1.notify_all();
        }
    }
}

/// A file is opened anew for each write, so that it can be rotated or deleted at any time. Anything else stays open.
struct Target {
    path: PathBuf,
    stream: Option<File>,
}

impl Write for Target {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.write_all(text).map(|()| text.len())
    }

    fn write_all(&mut self, text: &[u8]) -> io::Result<()> {
        let mut file = match self.stream.take() {
            Some(stream) => stream,
            // Not through `Stdout`, whose buffer would keep a part of a line that failed.
            None if self.path == Path::new("-") => io::stdout().as_fd().try_clone_to_owned()?.into(),
            None => File::options().create(true).append(true).open(&self.path)?,
        };
        file.write_all(text)?;
        self.stream = file.metadata().is_ok_and(|it| !it.is_file()).then_some(file);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::{
        fs,
        io::{BufRead, BufReader},
    };

    use super::*;

    const LONG: Duration = Duration::from_secs(60);

    fn lost(line: &str) -> Option<u64> {
        serde_json::from_str::<serde_json::Value>(line).ok()?["lost"].as_u64()
    }

    #[test]
    fn a_reader_that_stalls_costs_lines_and_bounded_memory_and_is_told_how_many() {
        let ((reader, pipe), journal) = (io::pipe().unwrap(), Journal::default());
        let server = journal.clone();
        std::thread::spawn(move || server.serve(pipe));
        (0..200).for_each(|_| journal.write("x".repeat(100_000) + "\n"));
        assert!(journal.queue().bytes <= QUEUE_BYTES);

        let mut lines = BufReader::new(reader).lines().map(Result::unwrap).enumerate();
        let (read, lost) = lines.find_map(|(read, line)| Some((read as u64, lost(&line)?))).unwrap();
        assert!(read > 0 && lost > 0 && read + lost == 200, "{read} + {lost}");

        drop(lines);
        journal.write("to a closed pipe\n".into());
        assert!(journal.flush(LONG));
        assert_eq!(journal.queue().lost, 1);
    }

    #[test]
    fn a_file_may_be_rotated_and_its_disk_may_fill() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        assert!(Journal::open(&path.join("below")).is_err() && Journal::open(folder.path()).is_err());
        fs::write(&path, "earlier\n").unwrap();
        let journal = Journal::open(&path).unwrap();
        let write = |line: &str| {
            journal.write(format!("{line}\n"));
            assert!(journal.flush(LONG));
        };
        write("first");
        assert_eq!(fs::read_to_string(&path).unwrap(), "earlier\nfirst\n");

        fs::remove_file(&path).unwrap();
        std::os::unix::fs::symlink("/dev/full", &path).unwrap();
        ["second", "third"].into_iter().for_each(write);
        fs::remove_file(&path).unwrap();
        ["fourth", "fifth"].into_iter().for_each(write);
        let text = fs::read_to_string(&path).unwrap();
        let lines: Vec<_> = text.lines().collect();
        assert_eq!((lines[0], lost(lines[1]), &lines[2..]), ("", Some(2), &["fourth", "fifth"][..]));
    }
}
