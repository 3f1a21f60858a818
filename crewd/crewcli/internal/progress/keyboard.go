package progress

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// settling is how long keys are discarded before a question shows, so that what
// was typed ahead, or meant for the last question, never answers it.
const settling = 100 * time.Millisecond

// Keyboard is a terminal's input. A read of that cannot be interrupted, so a program has one Keyboard for all its questions.
// It is touched only once there is something to ask.
type Keyboard struct {
	File *os.File

	keys  chan string
	saved *term.State
}

// take has keys arrive as they are pressed.
func (k *Keyboard) take() {
	k.saved, _ = term.MakeRaw(int(k.File.Fd())) // Without raw mode, keys still arrive a line at a time.
	if k.keys != nil {
		return
	}
	k.keys = make(chan string, 256)
	go func() { // It lasts as long as the terminal, or the program.
		defer close(k.keys)
		buf := make([]byte, 4096)
		for {
			n, err := k.File.Read(buf)
			if err != nil {
				return
			}
			k.keys <- string(buf[:n])
		}
	}()
}

func (k *Keyboard) release() {
	if k.saved != nil {
		_ = term.Restore(int(k.File.Fd()), k.saved) // It fails only if the terminal has gone.
		k.saved = nil
	}
}

// Ask shows a prompt, and returns the line that is typed after it. Pasted text may have several. Ctrl-C and Ctrl-D give [io.EOF].
func (k *Keyboard) Ask(ctx context.Context, screen io.Writer, prompt string) (text string, err error) {
	k.take()
	defer k.release()
	early, cancel := context.WithTimeout(ctx, settling)
	defer cancel()
	_, _ = io.Copy(io.Discard, &keyReader{ctx: early, keys: k.keys})

	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{&keyReader{ctx: ctx, keys: k.keys}, screen}, prompt)
	if width, height, err := term.GetSize(int(k.File.Fd())); err == nil && width > 0 {
		_ = editor.SetSize(width, height)
	}
	editor.SetBracketedPasteMode(true)
	defer editor.SetBracketedPasteMode(false)
	for {
		line, err := editor.ReadLine()
		if !errors.Is(err, term.ErrPasteIndicator) {
			return text + line, err
		}
		text += line + "\n"
		editor.SetPrompt("")
	}
}

// keyReader reads keys until its context ends.
type keyReader struct {
	ctx  context.Context
	keys <-chan string
	rest string
}

func (r *keyReader) Read(p []byte) (int, error) {
	if r.rest == "" {
		select {
		case r.rest = <-r.keys:
		case <-r.ctx.Done():
		}
	}
	if r.rest == "" {
		return 0, io.EOF
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
