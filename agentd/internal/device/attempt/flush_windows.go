package attempt

// flushDisks does nothing: only an administrator may flush a volume, and Windows does so within seconds.
func flushDisks() {}
