package relay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/proto/acp"
)

// bytesPerToken is for estimates.
const bytesPerToken = 4

// A meter holds requests to a budget.
type meter struct {
	mu sync.Mutex
	Options
	underway map[*bill]bool
}

// admit opens the bill for a request of some size, which must then be settled.
func (m *meter) admit(name string, size int) (b *bill, err error) {
	b = &bill{billed: true, price: m.Price(name), guess: model.Usage{Input: size / bytesPerToken}}
	m.mu.Lock()
	defer m.mu.Unlock()
	spent := m.Spent
	for open := range m.underway {
		spent = spent.Plus(open.soFar())
	}
	limit := agent.Budget{Steps: m.Budget.Steps, Tokens: int(m.Budget.Tokens), USD: m.Budget.USD}
	err = limit.Check(spent.Steps, spent.Tokens(), spent.USD)
	if err == nil && limit.USD > 0 && b.price == (model.Price{}) {
		err = fmt.Errorf("a budget in dollars needs a price for %s/%.100s in the device's config.yaml", m.Endpoint.Provider, name)
	}
	if err != nil {
		m.Stop(err)
		return nil, err
	}
	m.underway[b] = true
	return b, nil
}

func (m *meter) settle(b *bill) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.underway, b)
	if !b.void {
		m.Spent = m.Spent.Plus(b.total())
		m.Counted(m.Spent)
	}
}

// A bill is what one request costs.
type bill struct {
	price model.Price
	// billed is false for a request that asks for no reply. void says that the provider did not take the request.
	billed, void bool

	mu sync.Mutex
	// told is what the provider has reported, and final whether that covers the output. guess stands in for the rest.
	told, guess model.Usage
	final       bool
}

// read takes a reply, or one of its events, which may hold so many tokens.
func (b *bill) read(data []byte, tokens int) {
	var e struct {
		Usage, UsageMetadata counts
		Message, Response    struct{ Usage counts }
	}
	if bytes.Contains(data, []byte(`"usage`)) {
		_ = json.Unmarshal(data, &e) // a field of another type leaves the others filled in
	}
	last := cmp.Or(e.Usage, e.UsageMetadata, e.Response.Usage)
	u := cmp.Or(last, e.Message.Usage).usage()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.guess.Output += tokens
	b.final = b.final || last != counts{}
	// Each report is a total so far, and may leave some counts out.
	b.told = model.Usage{Input: max(b.told.Input, u.Input), Cached: max(b.told.Cached, u.Cached), Written: max(b.told.Written, u.Written), Output: max(b.told.Output, u.Output)}
}

func (b *bill) soFar() acp.Spend {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spend(b.told)
}

// total estimates what the provider did not report, so that budgets still bind.
func (b *bill) total() acp.Spend {
	u := b.told
	if u.Input = cmp.Or(u.Input, b.guess.Input); !b.final {
		u.Output = max(u.Output, b.guess.Output)
	}
	return b.spend(u)
}

func (b *bill) spend(u model.Usage) acp.Spend {
	return acp.Spend{Steps: 1, InputTokens: u.Input, CachedTokens: u.Cached, OutputTokens: u.Output, USD: b.price.Of(u), Estimated: u != b.told}
}

// counts is the union of the APIs' reports.
type counts struct {
	// Anthropic's input leaves out what the cache read or wrote. That of Responses includes it.
	Input        int    `json:"input_tokens"`
	Output       int    `json:"output_tokens"`
	CacheRead    int    `json:"cache_read_input_tokens"`
	CacheWritten int    `json:"cache_creation_input_tokens"`
	InputDetails cached `json:"input_tokens_details"`

	Prompt        int    `json:"prompt_tokens"`
	Completion    int    `json:"completion_tokens"`
	PromptDetails cached `json:"prompt_tokens_details"`
	// Total alone has the reasoning of xAI's models.
	Total int `json:"total_tokens"`

	PromptTokenCount, ToolUsePromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int
}

type cached struct {
	Tokens  int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

func (c counts) usage() model.Usage {
	u := model.Usage{
		Input:   cmp.Or(c.Prompt, c.PromptTokenCount+c.ToolUsePromptTokenCount, c.Input+c.CacheRead+c.CacheWritten),
		Cached:  cmp.Or(c.PromptDetails.Tokens, c.CachedContentTokenCount, c.InputDetails.Tokens, c.CacheRead),
		Written: cmp.Or(c.PromptDetails.Written, c.InputDetails.Written, c.CacheWritten),
		Output:  cmp.Or(c.Completion, c.CandidatesTokenCount+c.ThoughtsTokenCount, c.Output),
	}
	u.Output = max(u.Output, c.Total-u.Input)
	return u
}
