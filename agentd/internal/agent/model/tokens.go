package model

import "unicode/utf8"

// BytesPerToken errs towards too many tokens: prose has about four, code about three.
const BytesPerToken = 3

const (
	messageTokens = 5
	imageTokens   = 1600
)

// Tokens estimates the size of text. A character of three bytes counts as one and a half.
func Tokens(text string) int {
	wide := len(text) - utf8.RuneCountInString(text)
	return (len(text)+BytesPerToken-1)/BytesPerToken + wide/4
}

// Tokens estimates the size of m.
func (m Message) Tokens() int {
	n := messageTokens + Tokens(m.Text) + len(m.Images)*imageTokens + (len(m.State)+len(m.CallID))/BytesPerToken
	for _, c := range m.Calls {
		n += messageTokens + Tokens(c.Arguments) + (len(c.ID)+len(c.Name)+len(c.State))/BytesPerToken
	}
	return n
}

// Tokens estimates the size of r.
func (r Request) Tokens() int {
	n := messageTokens + Tokens(r.System)
	for _, t := range r.Tools {
		n += messageTokens + (len(t.Name)+len(t.Description)+len(t.Parameters))/BytesPerToken
	}
	for _, m := range r.Messages {
		n += m.Tokens()
	}
	return n
}
