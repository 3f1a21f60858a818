package relay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/proto/lazy"
)

// These match the names of fields, in lower case and without underscores, since Google takes either spelling.
var (
	// pointing names what the provider is to load, from a host or from the account's own store.
	pointing = lazy.Regexp(`(ur[li]s?|fileids?)$|^(cachedcontent|previousresponseid)$`)
	// carrying holds a file, for which some providers take an address.
	carrying = lazy.Regexp(`^((file)?data|file|images?|video|audio)$`)
	// opaque is a schema, or a call's arguments or result. A provider passes those to the model as they are.
	opaque = lazy.Regexp(`schema$|^(parameters|args|arguments|input|response)$`)

	address = lazy.Regexp(`^\s*([\w+.-]+:[/\\]|(?i:https?):|//[\w-]+\.)`)
)

// checkContained refuses a request that has the provider load something, as a picture by its address. That would
// carry data to a host that the task may not reach, and bring some back.
func checkContained(body []byte) error {
	if !json.Valid(body) { // Some providers read more than JSON. This also bounds the depth.
		return errors.New("a request must be JSON")
	}
	tokens := json.NewDecoder(bytes.NewReader(body))
	tokens.UseNumber()
	return place{}.check(tokens)
}

// A place is where a value stands in a request.
type place struct {
	// field is that of the value, or of the list that it is in.
	field   string
	depth   int
	inTools bool
}

func (at place) check(tokens *json.Decoder) error {
	token, err := tokens.Token()
	if text, ok := token.(string); ok {
		return at.checkText(text)
	} else if _, ok := token.(json.Delim); !ok {
		return err
	}
	for seen := map[string]bool{}; tokens.More() && err == nil; {
		if token == json.Delim('[') {
			err = at.check(tokens)
		} else {
			err = at.checkField(tokens, seen)
		}
	}
	if err == nil {
		_, err = tokens.Token()
	}
	return err
}

func (at place) checkField(tokens *json.Decoder, seen map[string]bool) error {
	token, _ := tokens.Token() // The request is valid, so this is a name.
	name, _ := token.(string)
	field := strings.ToLower(strings.ReplaceAll(name, "_", ""))
	if seen[name] { // Providers differ on which they would take.
		return fmt.Errorf("the request has the field %.50q twice", name)
	}
	seen[name] = true
	switch {
	case at.inTools && hosted().MatchString(name):
		return errHosted
	case at.depth > 0 && opaque().MatchString(field):
		return tokens.Decode(new(json.RawMessage))
	}
	return place{field, at.depth + 1, at.inTools || field == "tools"}.check(tokens)
}

var errHosted = errors.New("ax does not pass on a request for a tool that the provider runs")

func (at place) checkText(text string) error {
	switch {
	case at.inTools && at.field == "type" && hosted().MatchString(text):
		return errHosted
	case text == "" || strings.HasPrefix(text, "data:"):
	case pointing().MatchString(at.field), carrying().MatchString(at.field) && address().MatchString(text):
		return fmt.Errorf("ax does not have a provider load %.100q; a picture or a file must be in the request itself", text)
	}
	return nil
}
