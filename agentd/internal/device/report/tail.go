package report

// tailLimit is how much a [Tail] keeps.
const tailLimit = 8 << 10

// Tail keeps the end of what is written to it.
type Tail []byte

func (b *Tail) Write(p []byte) (int, error) {
	*b = append(*b, p...)
	*b = (*b)[max(len(*b)-tailLimit, 0):]
	return len(p), nil
}

// Close does nothing.
func (*Tail) Close() error { return nil }
