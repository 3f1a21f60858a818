// Package guest is the process that starts, reaps and stops a sandbox's
// commands. It is the importing program, executed again with [Env], and caught
// in this package's init. It decides nothing: the host sends it each step.
//
// On Linux it imports nothing that depends on package syscall, not even os or
// time. Go therefore initialises it straight after syscall, before every
// package that costs time.
package guest
