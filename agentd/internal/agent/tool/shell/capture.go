package shell

import (
	"fmt"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

// keep is how many bytes of each end of a command's output are kept.
// The margin beside the gap between them is never shown, since it may hold part of a secret.
const (
	keep   = 512<<10 + margin
	margin = 64 << 10
)

// A Capture holds the start and the end of any amount of output.
type Capture struct {
	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (c *Capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.write(p)
	return len(p), nil
}

func (c *Capture) write(p []byte) {
	c.total += int64(len(p))
	n := min(len(p), keep-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[max(n, len(p)-keep):]...)
	if len(c.tail) > 2*keep {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-keep:]...)
	}
}

// Take returns what was written since it was last called.
func (c *Capture) Take(mask tool.Mask) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.drain(mask)
}

func (c *Capture) drain(mask tool.Mask) string {
	head, tail, total := string(c.head), string(c.tail), c.total
	c.head, c.tail, c.total = nil, nil, 0
	if int64(len(head)+len(tail)) == total {
		return head + tail
	}
	head, tail = mask.Apply(head), mask.Apply(tail)
	head, tail = tool.Head(head, len(head)-margin), tail[len(tool.Head(tail, max(len(tail)-(keep-margin), margin))):]
	return fmt.Sprintf("[%d bytes of output; only the two ends were kept]\n%s\n[%d bytes dropped]\n%s", total, head, total-int64(len(head)+len(tail)), tail)
}

// takeLines is like Take, but leaves an unfinished line, which may end in half a secret, for the next time.
func (c *Capture) takeLines(mask tool.Mask) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := c.drain(mask)
	end := strings.LastIndexAny(text, "\r\n") + 1
	c.write([]byte(text[end:]))
	return text[:end]
}
