//! The five rules about history give the answers that their traces expect.

use meld_benches::{Guarded, InMemory, Limits, check_monitor};

#[test]
fn a_session_in_memory_gives_every_right_answer() {
    check_monitor(&mut InMemory::new(Limits::SHORT).unwrap()).unwrap();
}

#[test]
fn the_guard_gives_every_right_answer() {
    let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    check_monitor(&mut Guarded::new(Limits::SHORT, folder.path()).unwrap()).unwrap();
}

#[test]
fn a_bound_that_is_off_by_one_is_noticed() {
    let right = Limits::SHORT;
    for wrong in [
        Limits { seconds: right.seconds - 1, ..right },
        Limits { count: right.count + 1, ..right },
        Limits { sum: right.sum + 1, ..right },
    ] {
        let error = check_monitor(&mut InMemory::new(wrong).unwrap()).unwrap_err();
        assert!(error.to_string().starts_with("wrong answer"), "{error}");
    }
}
