package proto

import (
	"errors"
	"fmt"
	"strings"
)

// maxProcessString is the most that Linux passes to a program as one argument, or as one NAME=VALUE.
const maxProcessString = 128<<10 - 1

// CheckArgument refuses a word of a command that no program can be given.
func CheckArgument(word string) error {
	if err := checkProcessString(word, maxProcessString); err != nil {
		return fmt.Errorf("a word of command %w", err)
	}
	return nil
}

// CheckVariable refuses an environment variable that no program can be given.
func CheckVariable(name, value string) error {
	if err := checkProcessString(value, maxProcessString-len(name)-len("=")); err != nil {
		return fmt.Errorf("the variable %.80q %w", name, err)
	}
	return nil
}

func checkProcessString(text string, limit int) error {
	switch {
	case len(text) > limit:
		return fmt.Errorf("has %d bytes, and a program can be given at most %d. Pass it in a file or an artifact", len(text), limit)
	case strings.ContainsRune(text, 0):
		return errors.New("has a NUL byte, which a program cannot be given")
	}
	return nil
}
