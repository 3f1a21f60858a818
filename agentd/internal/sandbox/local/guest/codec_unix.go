//go:build linux || darwin

package guest

// code passes each field to c, which either writes or fills it.
func (m *Message) code(c *codec) {
	c.ints((*int)(&m.Op), &m.ID, &m.Target, &m.Number, &m.Command.Flags, &m.Command.Namespaces, &m.Command.Processes)
	c.bool(&m.Idle)
	c.string(&m.Error)
	c.string(&m.Command.Dir)
	list(c, &m.Command.Argv, c.string)
	list(c, &m.Command.Env, c.string)
	list(c, &m.Command.Wrapper, c.string)
	list(c, &m.Steps, func(s *Step) {
		c.ints((*int)(&s.Kind), &s.Flags)
		c.string(&s.Path)
		c.string(&s.Source)
		c.string(&s.Data)
	})
}

// codec stands in for package encoding/gob, which the guest cannot import.
// Both ends are the same program, so it trusts what it reads.
type codec struct {
	buf     []byte
	reading bool
}

func (c *codec) ints(values ...*int) {
	for _, v := range values {
		if !c.reading {
			c.buf = append(c.buf, byte(*v), byte(*v>>8), byte(*v>>16), byte(*v>>24))
			continue
		}
		*v = int(c.buf[0]) | int(c.buf[1])<<8 | int(c.buf[2])<<16 | int(c.buf[3])<<24
		c.buf = c.buf[4:]
	}
}

func (c *codec) bool(b *bool) {
	var n int
	if *b {
		n = 1
	}
	c.ints(&n)
	*b = n != 0
}

func (c *codec) string(s *string) {
	n := len(*s)
	c.ints(&n)
	if c.reading {
		*s, c.buf = string(c.buf[:n]), c.buf[n:]
	} else {
		c.buf = append(c.buf, *s...)
	}
}

func list[T any](c *codec, items *[]T, item func(*T)) {
	n := len(*items)
	c.ints(&n)
	if c.reading {
		*items = make([]T, n)
	}
	for i := range n {
		item(&(*items)[i])
	}
}
