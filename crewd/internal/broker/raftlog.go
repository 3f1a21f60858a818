package broker

import (
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// This file reads what JetStream writes to a stream's Raft log. The server exports no reader, but
// keeps the layout fixed, since servers of different versions exchange it. See its raft.go and jetstream_cluster.go.

// The first byte of an operation on a stream.
const (
	opMessage           = 4
	opPurge             = 5
	opDelete            = 6
	opCompressedMessage = 14
	opBatchMessage      = 16
	opBatchCommit       = 17
)

var errRaftLog = errors.New("JetStream's Raft log is damaged, or not in a known format")

// fields reads little-endian fields. Past the end it gives zeros, and sets err.
type fields struct {
	rest []byte
	err  error
}

func (f *fields) take(n uint64) []byte {
	if n > uint64(len(f.rest)) {
		f.rest, f.err = nil, errRaftLog
		return nil
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) number(width uint64) uint64 {
	var padded [8]byte
	copy(padded[:], f.take(width))
	return binary.LittleEndian.Uint64(padded[:])
}

// sized reads a length of the given width, and then that many bytes.
func (f *fields) sized(width uint64) []byte { return f.take(f.number(width)) }

// decodeSnapshot returns the index of the last Raft record that a snapshot covers, and the stream's state then.
func decodeSnapshot(file []byte) (index uint64, state *server.StreamReplicatedState, err error) {
	const termBytes, checksumBytes = 8, 8
	f := fields{rest: file[:max(len(file)-checksumBytes, 0)]}
	f.take(termBytes)
	index = f.number(8)
	f.sized(4) // the peers
	if f.err != nil {
		return 0, nil, f.err
	}
	state, err = server.DecodeStreamState(f.rest)
	return index, state, err
}

// decodeRecord returns the operations on the stream that a Raft record has.
func decodeRecord(record []byte) (operations [][]byte, err error) {
	const headerBytes = 40
	f := fields{rest: record}
	f.take(headerBytes)
	for range f.number(2) {
		if entry := f.sized(4); len(entry) > 1 && server.EntryType(entry[0]) == server.EntryNormal {
			operations = append(operations, entry[1:])
		}
	}
	return operations, f.err
}

// proposal is a message that a leader has proposed for a stream.
type proposal struct {
	*nats.Msg
	// after counts the proposals before it, those that the stream refused included.
	after uint64
	// batch names its atomic batch, if any. commits is false if more of that must follow for it to count.
	batch   string
	commits bool
}

func decodeProposal(operation []byte) (p proposal, err error) {
	f := fields{rest: operation}
	op := f.number(1)
	p.commits = op != opBatchMessage
	if op == opBatchMessage || op == opBatchCommit {
		p.batch = string(f.sized(2))
		_, width := binary.Uvarint(f.rest) // its place in the batch
		f.take(uint64(width))
		op = f.number(1)
	}
	switch op {
	case opMessage:
	case opCompressedMessage:
		f.rest, f.err = s2.Decode(nil, f.rest)
	default:
		return p, errRaftLog
	}
	p.after = f.number(8)
	f.take(8) // the time
	p.Msg = nats.NewMsg(string(f.sized(2)))
	f.sized(2) // the reply subject
	if header := f.sized(2); len(header) > 0 {
		p.Header, err = nats.DecodeHeadersMsg(header)
	}
	p.Data = f.sized(4)
	return p, errors.Join(f.err, err)
}
