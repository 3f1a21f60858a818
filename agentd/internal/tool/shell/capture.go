package shell

import (
	"fmt"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/tool"
)

// keep is how many bytes of each end of a command's output are kept.
const keep = 512 << 10

// A capture holds the start and the end of any amount of output.
type capture struct {
	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += int64(len(p))
	n := min(len(p), keep-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[max(n, len(p)-keep):]...)
	if len(c.tail) > 2*keep {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-keep:]...)
	}
	return len(p), nil
}

// take returns what was written since it was last called.
func (c *capture) take() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	text, total := string(c.head)+string(c.tail), c.total
	c.head, c.tail, c.total = nil, nil, 0
	if int64(len(text)) == total {
		return text
	}
	head, tail := tool.Ends(text, 2*keep-8) // A little less, so that neither end spans the gap.
	return fmt.Sprintf("[%d bytes of output; only the two ends were kept]\n%s\n[%d bytes dropped]\n%s", total, head, total-int64(len(head)+len(tail)), tail)
}
