//! Keeps the shared library loaded once it is. Its helper threads live as long as the process, and
//! would crash if a host that unloads plugins took their code away.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
