package events

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"reflect"
	"testing"
	"time"
)

func framed(t *testing.T) (all []Event, stream []byte) {
	for i, payload := range []Payload{Output([]byte("a \"b\"\n\n12 {}}")), TaskReady{}, Output([]byte("\xff\n")), Output(nil), TaskStarted{"a\nb"}} {
		e := Event{Seq: uint64(i + 1), Time: time.Unix(1, 0).UTC(), Run: "r", Task: "a task", Attempt: 1, Payload: payload}
		var err error
		if stream, err = AppendFrame(stream, e); err != nil {
			t.Fatal(err)
		}
		all = append(all, e)
	}
	return all, append(stream, '\n')
}

func TestFramesGiveBackTheirEvents(t *testing.T) {
	all, stream := framed(t)
	reader := bufio.NewReader(bytes.NewReader(stream))
	for _, want := range all {
		cut, rest, cutErr := CutFrame(stream)
		read, readErr := ReadFrame(reader, nil)
		got, err := read.Event()
		if err := errors.Join(cutErr, readErr, err); err != nil || !bytes.Equal(cut, read) || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q and %q gave %+v, %v; want %+v", cut, read, got, err, want)
		}
		if text, _ := want.MarshalJSON(); !bytes.Equal(cut.JSON(), text) {
			t.Errorf("got %s, want %s", cut.JSON(), text)
		}
		stream = rest
	}
	if _, err := ReadFrame(reader, nil); !errors.Is(err, io.EOF) {
		t.Errorf("it ended with %v", err)
	}
}

func TestFramesThatAreCutShortDoNotPassForWhole(t *testing.T) {
	_, stream := framed(t)
	for size := range stream {
		var err error
		for reader := bufio.NewReader(bytes.NewReader(stream[:size])); err == nil; {
			_, err = ReadFrame(reader, nil)
		}
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("%d bytes ended with %v", size, err)
		}
	}
}

func TestOutputOfEarlierFormatsIsAFrameToo(t *testing.T) {
	const line = `{"seq":1,"kind":"task.output","event_id":"e","timestamp":"2027-01-02T03:04:05.678Z","payload":{"text":"a\n"}}`
	f, _, err := CutFrame([]byte(line + "\n"))
	if e, _ := f.Event(); err != nil || !reflect.DeepEqual(e.Payload, TaskOutput{Text: "a\n"}) || string(f.JSON()) != line {
		t.Errorf("got %+v, %v", e, err)
	}
}
