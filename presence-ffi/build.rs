//! Names the shared library after its ABI, which follows the major version.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        let major = env!("CARGO_PKG_VERSION_MAJOR");
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libpresence.so.{major}");
        // A heartbeat's thread outlives its session for a moment, so `dlclose` must not unmap it.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
