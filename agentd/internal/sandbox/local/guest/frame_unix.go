//go:build linux || darwin

package guest

import "syscall"

const (
	headerSize = 4
	maxFDs     = 16
)

// Send writes m to a stream socket through sendmsg.
func Send(m *Message, sendmsg func(data, rights []byte) (int, error)) error {
	c := codec{buf: make([]byte, headerSize, 1024)}
	m.code(&c)
	size := len(c.buf) - headerSize
	(&codec{buf: c.buf[:0]}).ints(&size)
	var rights []byte
	if len(m.FDs) > 0 {
		rights = syscall.UnixRights(m.FDs...)
	}
	for data := c.buf; len(data) > 0; rights = nil {
		n, err := sendmsg(data, rights)
		if err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}

// Receive reads the next message from a stream socket through recvmsg.
func Receive(recvmsg func(data, rights []byte) (n, rightsSize int, err error)) (*Message, error) {
	var m Message
	rights := make([]byte, syscall.CmsgSpace(4*maxFDs))
	read := func(size int) (*codec, error) {
		buf := make([]byte, size)
		for rest := buf; len(rest) > 0; {
			n, rightsSize, err := recvmsg(rest, rights)
			if err != nil {
				return nil, err
			}
			if n == 0 {
				return nil, syscall.EPIPE
			}
			controls, _ := syscall.ParseSocketControlMessage(rights[:rightsSize])
			for i := range controls {
				fds, _ := syscall.ParseUnixRights(&controls[i])
				m.FDs = append(m.FDs, fds...)
			}
			rest = rest[n:]
		}
		return &codec{buf: buf, reading: true}, nil
	}
	header, err := read(headerSize)
	if err != nil {
		return nil, err
	}
	var size int
	header.ints(&size)
	body, err := read(size)
	if err != nil {
		return nil, err
	}
	m.code(body)
	return &m, nil
}
