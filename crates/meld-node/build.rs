//! Sets the linker's flags for a Node.js addon.

fn main() {
    napi_build::setup();
}
