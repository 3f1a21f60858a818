package events

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
)

// Frame is an event as the log stores it, and as it is quickest to send: a line of JSON.
//
// What a task printed is not quoted, though. The line of a [TaskOutput] has an
// empty payload, and starts with a size and a space. That many bytes follow the line.
type Frame []byte

// maxFramedOutput is far more than a report can have.
const maxFramedOutput = 64 << 20

// ErrBadFrame means that bytes are not a frame.
var ErrBadFrame = errors.New("an event's frame is damaged")

// AppendFrame appends an event's frame.
func AppendFrame(data []byte, e Event) ([]byte, error) {
	output, isOutput := e.Payload.(TaskOutput)
	if isOutput {
		data = append(strconv.AppendInt(data, int64(len(output.Text)+len(output.Data)), 10), ' ')
		e.Payload = TaskOutput{}
	}
	line, err := e.MarshalJSON()
	data = append(append(data, line...), '\n')
	return append(append(data, output.Text...), output.Data...), err
}

// outputSize returns how many bytes follow a frame's line.
func outputSize(line []byte) (int, error) {
	if bytes.HasPrefix(line, []byte{'{'}) {
		return 0, nil
	}
	digits, _, _ := bytes.Cut(line, []byte{' '})
	size, err := strconv.Atoi(string(digits))
	if err != nil || size < 0 || size > maxFramedOutput {
		return 0, ErrBadFrame
	}
	return size, nil
}

// CutFrame returns the frame that data starts with, and what follows it.
func CutFrame(data []byte) (f Frame, rest []byte, err error) {
	line := bytes.IndexByte(data, '\n') + 1
	size, err := outputSize(data[:line])
	if err != nil || line+size > len(data) {
		return nil, nil, ErrBadFrame
	}
	return data[:line+size], data[line+size:], nil
}

// ReadFrame reads a stream's next frame, into the memory of an earlier one if there is room.
// An empty line ends the stream, and gives [io.EOF]. Any other end is unexpected.
func ReadFrame(r *bufio.Reader, earlier Frame) (Frame, error) {
	line, err := r.ReadBytes('\n')
	if err == nil && len(line) == 1 {
		return nil, io.EOF
	}
	var size int
	if err == nil {
		size, err = outputSize(line)
	}
	f := append(slices.Grow(earlier[:0], len(line)+size), line...)[:len(line)+size]
	if err == nil {
		_, err = io.ReadFull(r, f[len(line):])
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return f, err
}

// HasOutput reports whether bytes follow the frame's line.
func (f Frame) HasOutput() bool { return len(f) > 0 && f[0] != '{' }

// Split returns the JSON of the frame's line, and the bytes that follow the line.
func (f Frame) Split() (line, output []byte) {
	if !f.HasOutput() {
		return bytes.TrimSuffix(f, []byte{'\n'}), nil
	}
	_, rest, _ := bytes.Cut(f, []byte{' '})
	line, output, _ = bytes.Cut(rest, []byte{'\n'})
	return line, output
}

// Event decodes the frame. The event shares no memory with it.
func (f Frame) Event() (e Event, err error) {
	line, output := f.Split()
	if err = e.UnmarshalJSON(line); f.HasOutput() {
		payload := Output(output)
		payload.Data = bytes.Clone(payload.Data)
		e.Payload = payload
	}
	return e, err
}

// JSON returns the whole event as JSON, which may share the frame's memory.
func (f Frame) JSON() []byte {
	line, output := f.Split()
	if !f.HasOutput() {
		return line
	}
	whole := bytes.NewBuffer(make([]byte, 0, len(f)+len(f)/4))
	whole.Write(bytes.TrimSuffix(line, []byte("{}}"))) // the payload comes last
	_ = jsonv2.MarshalWrite(whole, Output(output))     // its text is valid, and memory takes all
	return append(whole.Bytes(), '}')
}
