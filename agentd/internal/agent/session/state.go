package session

import (
	"errors"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/proto/acp"
)

// Status is how far a goal has come.
type Status string

// An Active goal whose process has died can be resumed like a Suspended one.
const (
	Active     Status = "active"
	Suspended  Status = "suspended"
	Completed  Status = "completed"
	Cancelled  Status = "cancelled"
	Superseded Status = "superseded"
)

// Open reports whether a goal can still be worked on.
func (s Status) Open() bool { return s == Active || s == Suspended }

// What the model is told in place of a result, or of the rest of a reply.
const (
	OutcomeUnknown = "Interrupted, outcome unknown: this call had started, and may have done some or all of its work. Check before you repeat it."
	notRun         = "Not run: the goal was ended before this call started."
	carryOn        = "[Your reply reached the output limit. Any tool calls in it were dropped, not run. Continue exactly where you stopped, and split large calls into smaller ones.]"
)

// A Goal is a prompt, and the work towards its answer.
type Goal struct {
	Prompt
	Status Status
	// Reason says why the goal is suspended.
	Reason string
	// Answer is the model's last words, once it has no more calls to make.
	Answer string
}

// State is what a log adds up to.
type State struct {
	Header
	// Checkpoints is the number of records.
	Checkpoints int
	// Goal is the newest. Its Status is empty if there has been none.
	Goal Goal
	// Summary stands for all that came before Messages.
	Summary string
	// Messages never holds a call without its result.
	Messages []model.Message
	// GoalAt is the index of the goal's prompt in Messages. It is negative once that is summarised.
	GoalAt int
	// Round is the model's last message while some of its calls lack a result.
	Round Round
	// Answered says that the last message is the model's, whole, and without calls.
	Answered bool
	// Cuts is how many replies in a row have stopped at the token limit.
	Cuts int
	// Corrections is how many replies in a row have had a [Reply.Correction].
	Corrections int
	// Inbox holds steering that the model has not yet seen.
	Inbox []Prompt
	// Attempt is that of the latest [Record.Attempt], and Spent counts from there.
	Attempt int
	Spent   acp.Spend
	// Scale corrects estimates of tokens. See [Reply.Scale].
	Scale float64
}

// A Round is one reply's calls.
type Round struct {
	// Checkpoint is the reply's place in the log, from 1.
	Checkpoint int
	Reply      model.Message
	// Started and Results have an entry for each call.
	Started []bool
	Results []*Result
	// Pending counts the calls without a result.
	Pending int
}

var errOutOfPlace = errors.New("the record does not follow from those before it")

func (s *State) apply(r Record) error {
	switch {
	case r.Header != nil:
		s.Header, s.Scale = *r.Header, 1
	case r.Attempt != 0:
		s.Attempt, s.Spent = r.Attempt, acp.Spend{}
	case r.Goal != nil:
		s.closeRound()
		s.Goal, s.GoalAt, s.Cuts = Goal{Prompt: *r.Goal, Status: Active}, len(s.Messages), 0
		s.Corrections = 0
		s.tell(r.Goal.Briefed(), r.Goal.Images...)
	case r.Status != nil:
		s.Goal.Status, s.Goal.Reason = r.Status.To, r.Status.Reason
		if r.Status.To == Cancelled {
			s.closeRound()
			s.Inbox = nil
		}
	case r.Steer != nil:
		s.Inbox = append(s.Inbox, *r.Steer)
	case r.Started != nil:
		if !s.Round.awaits(*r.Started) {
			return errOutOfPlace
		}
		s.Round.Started[*r.Started] = true
	case r.Result != nil:
		if !s.Round.awaits(r.Result.Call) {
			return errOutOfPlace
		}
		s.Round.Results[r.Result.Call] = r.Result
		if s.Round.Pending--; s.Round.Pending == 0 {
			s.closeRound()
		}
	case s.Round.Pending > 0 && (r.Deliver || r.Reply != nil):
		return errOutOfPlace
	case r.Deliver:
		s.deliver()
	case r.Reply != nil:
		s.addReply(*r.Reply)
	case r.Compaction != nil:
		n := r.Compaction.Messages
		if n < 0 || n > len(s.Messages) {
			return errOutOfPlace
		}
		s.Summary, s.Messages, s.GoalAt = r.Compaction.Summary, slices.Clone(s.Messages[n:]), s.GoalAt-n
	case r.DropReasoning:
		s.Messages = slices.Clone(s.Messages)
		for i, m := range s.Messages {
			s.Messages[i] = m.WithoutReasoning()
		}
	}
	s.Checkpoints++
	s.Spent = s.Spent.Plus(r.Spend)
	return nil
}

func (r Round) awaits(call int) bool {
	return call >= 0 && call < len(r.Results) && r.Results[call] == nil
}

// Briefed returns the message as the model gets it.
func (p Prompt) Briefed() string {
	if p.Brief == "" {
		return p.Text
	}
	return p.Text + "\n\n<context note=\"Added by ax, not written by the user\">\n" + p.Brief + "\n</context>"
}

func (s *State) deliver() {
	var texts []string
	at := len(s.Messages)
	for _, p := range s.Inbox {
		s.tell(p.Briefed(), p.Images...)
		texts = append(texts, p.Text)
	}
	if s.Goal.Status == Completed {
		s.Goal, s.GoalAt = Goal{Prompt: Prompt{Key: s.Goal.Key, Text: strings.Join(texts, "\n\n")}, Status: Active}, at
	}
	s.Inbox, s.Cuts = nil, 0
}

func (s *State) tell(text string, images ...model.Image) {
	s.Messages, s.Answered = append(s.Messages, model.Message{Role: model.User, Text: text, Images: images}), false
}

func (s *State) addReply(r Reply) {
	if r.Scale > 0 {
		s.Scale = r.Scale
	}
	if s.Cuts == 0 {
		s.Goal.Answer = ""
	}
	if n := len(r.Message.Calls); n > 0 {
		s.Round = Round{s.Checkpoints + 1, r.Message, make([]bool, n), make([]*Result, n), n}
		s.Goal.Answer, s.Cuts, s.Corrections = "", 0, 0
		return
	}
	s.Goal.Answer += r.Message.Text
	if strings.TrimSpace(r.Message.Text) != "" { // Services refuse an empty message.
		s.Messages = append(s.Messages, r.Message)
	}
	switch {
	case r.Cut:
		s.Cuts++
		s.tell(carryOn)
	case r.Correction != "":
		s.Goal.Answer, s.Cuts = "", 0
		s.Corrections++
		s.tell(r.Correction)
	default:
		s.Cuts, s.Corrections, s.Answered = 0, 0, true
	}
}

// closeRound moves the round into Messages, with a result for every call.
func (s *State) closeRound() {
	round := s.Round
	if len(round.Results) == 0 {
		return
	}
	s.Messages, s.Round = append(s.Messages, round.Reply), Round{}
	for i, r := range round.Results {
		if r == nil && round.Started[i] {
			r = &Result{Text: OutcomeUnknown, Failed: true}
		} else if r == nil {
			r = &Result{Text: notRun, Failed: true}
		}
		s.Messages = append(s.Messages, model.Message{
			Role: model.ToolResult, CallID: round.Reply.Calls[i].ID, Text: r.Text, Images: r.Images, Failed: r.Failed,
		})
	}
}
