//! Hints to Linux and its C library. None changes what a program computes, and elsewhere they do nothing.

#![allow(unsafe_code)]

use std::thread::JoinHandle;

/// Moves a thread that has just been spawned off the caller's core, and leaves it free to move again.
/// A scheduler that packs threads together lets it wait there for milliseconds.
pub fn start_elsewhere<T>(_thread: &JoinHandle<T>) {
    #[cfg(all(target_os = "linux", target_env = "gnu", not(miri)))]
    // SAFETY: the sets are plain bits of the stated size, and a thread with a handle has not been joined.
    unsafe {
        let (thread, size) =
            (std::os::unix::thread::JoinHandleExt::as_pthread_t(_thread), size_of::<libc::cpu_set_t>());
        let (mut allowed, here) = (std::mem::zeroed(), libc::sched_getcpu());
        if libc::sched_getaffinity(0, size, &mut allowed) == 0 && (0..libc::CPU_SETSIZE).contains(&here) {
            let mut others = allowed;
            libc::CPU_CLR(here as usize, &mut others);
            libc::pthread_setaffinity_np(thread, size, &others);
            libc::pthread_setaffinity_np(thread, size, &allowed);
        }
    }
}

/// For a process that allocates briskly and soon ends: the C library's heap grows in large steps, keeps what is freed,
/// and past its first megabyte takes huge pages. Page faults are otherwise a fifth of a compilation.
pub fn expect_brief_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu", not(miri)))]
    // SAFETY: the settings are glibc's own, and the advice covers part of a block that is allocated here.
    unsafe {
        const STEP: usize = 24 << 20;
        const PAGE: usize = 4096;
        for setting in [libc::M_MMAP_THRESHOLD, libc::M_TOP_PAD] {
            libc::mallopt(setting, STEP as i32);
        }
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 * STEP as i32);
        let block = libc::malloc(STEP - PAGE);
        if !block.is_null() {
            let later = block.byte_add(1 << 20).map_addr(|address| address.next_multiple_of(PAGE));
            libc::madvise(later, STEP - (2 << 20), libc::MADV_HUGEPAGE);
        }
        libc::free(block);
    }
}
