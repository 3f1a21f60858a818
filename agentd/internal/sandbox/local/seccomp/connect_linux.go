package seccomp

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock can keep TCP to a port, but not to a host, and a filter cannot read addresses. So a command
// may make a TCP socket, and never connects it: the host reads the address once, connects a socket of its
// own, and puts that in the other's place.

// socketRules hands connect over, and refuses every other way in which a socket gains a peer.
func socketRules() code {
	unlessFastOpen := func(flags uint32) code {
		return slices.Concat(argument(flags), when(unix.BPF_JSET, unix.MSG_FASTOPEN, refuse(unix.EOPNOTSUPP)), allow)
	}
	tcp := slices.Concat(socketType, when(unix.BPF_JEQ, unix.SOCK_STREAM, slices.Concat(argument(2), allowIf(0), allowIf(unix.IPPROTO_TCP))), refuse(unix.EPERM))
	sourceRoute := slices.Concat(argument(2), when(unix.BPF_JEQ, unix.IP_OPTIONS, refuse(unix.EPERM)))
	return slices.Concat(
		on(unix.SYS_SOCKET, argument(0), when(unix.BPF_JEQ, unix.AF_INET, tcp),
			when(unix.BPF_JEQ, unix.AF_INET6, refuse(unix.EAFNOSUPPORT)), refuse(unix.EPERM)),
		// One end of a datagram pair could be pointed at any socket.
		on(unix.SYS_SOCKETPAIR, socketType, allowIf(unix.SOCK_STREAM), allowIf(unix.SOCK_SEQPACKET), refuse(unix.EPERM)),
		on(unix.SYS_CONNECT, handOver), refuseCalls(unix.EPERM, unix.SYS_BIND, unix.SYS_LISTEN),
		on(unix.SYS_SENDTO, unlessFastOpen(3)), on(unix.SYS_SENDMSG, unlessFastOpen(2)), on(unix.SYS_SENDMMSG, unlessFastOpen(3)),
		on(unix.SYS_SETSOCKOPT, argument(1), when(unix.BPF_JEQ, unix.IPPROTO_IP, sourceRoute), allow),
	)
}

// socketType loads the second argument without its flags.
var socketType = append(argument(1), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: 0xf})

// connect makes the call with the given ID, if it is to one of some ports at 127.0.0.1.
func (c caller) connect(listener uintptr, id uint64, arguments [6]uint64, ports []int) error {
	var raw [8]byte
	if c.read(raw[:], arguments[1]) < len(raw) {
		return unix.EFAULT
	}
	to := unix.SockaddrInet4{Port: int(binary.BigEndian.Uint16(raw[2:])), Addr: [4]byte(raw[4:])}
	if binary.NativeEndian.Uint16(raw[:]) != unix.AF_INET || to.Addr != [4]byte{127, 0, 0, 1} || !slices.Contains(ports, to.Port) {
		return unix.EPERM
	}
	theirs := uint32(arguments[0])
	flags, err := c.flagsOf(theirs)
	if err != nil {
		return unix.EBADF
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	for err = unix.EINTR; err == unix.EINTR; { //nolint:errorlint // A system call wraps nothing.
		err = unix.Connect(socket, &to)
	}
	// Options that the command has set are lost. This is the one that clients set.
	if err := cmp.Or(err, unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1), unix.SetNonblock(socket, flags&unix.O_NONBLOCK != 0)); err != nil {
		return err
	}
	swap := struct {
		id                            uint64
		flags, source, target, status uint32
	}{id, unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(socket), theirs, flags & unix.O_CLOEXEC}
	return ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&swap))
}

// flagsOf returns those that one of the thread's files is open with.
func (c caller) flagsOf(fd uint32) (flags uint32, err error) {
	info, _ := os.ReadFile(fmt.Sprintf("%s/fdinfo/%d", c, fd))
	_, rest, _ := strings.Cut(string(info), "flags:")
	_, err = fmt.Sscanf(rest, "%o", &flags)
	return flags, err
}
