package hostfs

// Flush puts all that has been written on the disks, where the system can.
func Flush() {}
