package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/privatefile"
)

const intakeBytes = 256 << 10

// intake is a file of the attempts that have begun since the database's last commit. A commit takes two
// flushes, and this takes one: the file keeps its size, so the file system has nothing of its own to record.
//
// Each line has a checksum and a list of assignments. The checksum also covers
// the commit that the line follows, so a commit empties the file without a write.
type intake struct {
	file *os.File
	// follows names that commit. It is empty while there is doubt about it, and nothing can be added.
	follows string
	size    int
	// begun is what the file has.
	begun []*proto.Assignment
}

// open reads the lines that follow a commit, up to any that a crash has torn.
func (in *intake) open(path, follows string) error {
	data, err := privatefile.LoadOrCreate(path, func() ([]byte, error) { return make([]byte, intakeBytes), nil })
	if err != nil {
		return err
	}
	for line := range bytes.Lines(data) {
		_, list, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte(" "))
		if !bytes.Equal(line, intakeLine(follows, list)) {
			break
		}
		var begun []*proto.Assignment
		if err := json.Unmarshal(list, &begun); err != nil {
			return err
		}
		in.begun = append(in.begun, begun...)
	}
	in.file, err = os.OpenFile(path, os.O_WRONLY, 0)
	return err
}

func intakeLine(follows string, list []byte) []byte {
	return fmt.Appendf(nil, "%08x %s\n", crc32.Update(crc32.ChecksumIEEE([]byte(follows)), crc32.IEEETable, list), list)
}

// add reports whether it has put the attempts on disk. If not, only a commit can.
func (in *intake) add(begun []*proto.Assignment) bool {
	list, err := json.Marshal(begun)
	line := intakeLine(in.follows, list)
	if err != nil || in.follows == "" || in.size+len(line) > intakeBytes {
		return false
	}
	if _, err := in.file.WriteAt(line, int64(in.size)); err != nil || flushData(in.file) != nil {
		return false
	}
	in.size, in.begun = in.size+len(line), append(in.begun, begun...)
	return true
}
