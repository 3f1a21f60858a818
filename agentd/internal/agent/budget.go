package agent

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// A Budget limits an agent and its subagents together. It is checked before
// each request to the model. Zero means no limit, except for Steps.
type Budget struct {
	// Steps counts the model's replies.
	Steps  int
	Tokens int
	USD    float64
	// Time does not run while a person is being waited for. It is counted for each Run or Resume.
	Time time.Duration
}

// Check returns a [*LimitError] if one of these amounts leaves no room for another request.
func (b Budget) Check(steps, tokens int, usd float64) error {
	switch most := cmp.Or(b.Steps, proto.DefaultSteps); {
	case steps >= most:
		return &LimitError{fmt.Sprintf("%d steps", most)}
	case b.Tokens > 0 && tokens >= b.Tokens:
		return &LimitError{fmt.Sprintf("%d tokens", b.Tokens)}
	case b.USD > 0 && usd >= b.USD:
		return &LimitError{fmt.Sprintf("$%g", b.USD)}
	}
	return nil
}

// A LimitError says that a goal was suspended because its budget is spent.
type LimitError struct {
	// Limit is the amount with its unit, such as "500 steps".
	Limit string
}

func (e *LimitError) Error() string { return "the budget of " + e.Limit + " is spent" }

// A meter holds a family to its budget.
type meter struct {
	mu sync.Mutex
	// base was spent before the budget applied.
	base acp.Spend
	// underway counts steps that have begun and are not yet saved.
	underway int
	// elapsed is the time worked up to since. The clock stands while waiters > 0.
	elapsed time.Duration
	since   time.Time
	waiters int
}

func (m *meter) start(spent acp.Spend, wholeSession bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !wholeSession {
		m.base = spent
	}
	m.elapsed, m.since = 0, time.Now()
}

// admit lets a step begin, which must then leave.
func (m *meter) admit(b Budget, spent acp.Spend) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tick()
	if err := b.Check(spent.Steps+m.underway-m.base.Steps, spent.Tokens()-m.base.Tokens(), spent.USD-m.base.USD); err != nil {
		return err
	}
	if b.Time > 0 && m.elapsed >= b.Time {
		return &LimitError{b.Time.String()}
	}
	m.underway++
	return nil
}

func (m *meter) leave() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.underway--
}

// pause stops the clock until the function that it returns is called.
func (m *meter) pause() (resume func()) {
	wait := func(n int) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.tick()
		m.waiters += n
	}
	wait(1)
	return func() { wait(-1) }
}

func (m *meter) tick() {
	now := time.Now()
	if m.waiters == 0 {
		m.elapsed += now.Sub(m.since)
	}
	m.since = now
}
