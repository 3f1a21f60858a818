package eventlog

import (
	"strings"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
)

const (
	// headerPacked marks a message whose data is a block of S2.
	headerPacked = "Crew-Packed"
	// minPacked is the least output that is worth compressing.
	minPacked = 32 << 10
)

// pack compresses a message of much output. That takes less time than to copy and flush the bytes that it saves.
func pack(msg *nats.Msg) {
	if len(msg.Data) < minPacked || !strings.HasPrefix(msg.Subject, outputPrefix) {
		return
	}
	msg.Data = s2.Encode(nil, msg.Data)
	msg.Header.Set(headerPacked, "s2")
}

// unpack returns the data that a message had before [pack].
func unpack(msg *nats.Msg) ([]byte, error) {
	if msg.Header.Get(headerPacked) == "" {
		return msg.Data, nil
	}
	return s2.Decode(nil, msg.Data)
}
