//! What the fuzz targets share.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tempfile::TempDir;

/// Adds inputs to a target's corpus, which libFuzzer reads once the target has started.
pub fn sow(target: &str, seeds: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    std::fs::create_dir_all(&corpus).unwrap();
    for (index, seed) in seeds.into_iter().enumerate() {
        std::fs::write(corpus.join(format!("seed_{index}")), seed).unwrap();
    }
}

/// Writes a file in a folder of this process's own.
pub fn write(name: &str, bytes: &[u8]) -> PathBuf {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());
    let path = FOLDER.path().join(name);
    // Some file systems flush a file that is overwritten, which takes longer than the test.
    _ = std::fs::remove_file(&path);
    std::fs::write(&path, bytes).unwrap();
    path
}
