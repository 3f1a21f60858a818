// Package seccomp assembles the system call filters of the Linux sandbox. They
// refuse a short list of calls, rather than allow a long one, so that
// tomorrow's compilers keep working.
package seccomp
