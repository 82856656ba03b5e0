//! Names the shared library after its ABI, which follows the major version.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let system = std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    if system == "macos" {
        // Otherwise a program would look for it in the folder where it was built.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libpresence.dylib");
    } else if system == "linux" {
        let major = env!("CARGO_PKG_VERSION_MAJOR");
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libpresence.so.{major}");
        // A heartbeat's thread outlives its session for a moment, so `dlclose` must not unmap it.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
