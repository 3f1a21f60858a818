package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/gateway"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

const release = `
apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: release}
spec:
  params: {version: }
  tasks:
    - name: sign-off
      approval: Release ${{ params.version }}?
`

// Submit a workflow, answer its approval, and follow it to its end.
func Example() {
	credentials, stop := exampleGateway() // A program would use client.LoadCredentials.
	defer stop()
	c, err := client.New(credentials)
	check(err)
	defer c.Close()

	ctx := context.Background()
	run, _, err := c.Submit(ctx, client.Submission{Workflow: []byte(release), Params: map[string]string{"version": "1.10"}})
	check(err)
	for e, err := range c.Follow(ctx, run, client.Filter{}) {
		check(err)
		switch p := e.Payload.(type) {
		case events.PermissionRequested:
			fmt.Println(e.Task, "asks:", p.Ask.Title)
			_, err := c.Resolve(ctx, p.RequestID, proto.Answer{Option: proto.AllowOnce})
			check(err)
		case events.RunCompleted, events.RunFailed:
			fmt.Println(e.Kind())
		}
	}
	// Output:
	// sign-off asks: Release 1.10?
	// run.completed
}

// A refusal has a code for programs, and a message for people.
func ExampleClient_Submit() {
	credentials, stop := exampleGateway()
	defer stop()
	c, err := client.New(credentials)
	check(err)
	defer c.Close()

	_, _, err = c.Submit(context.Background(), client.Submission{File: "release.yaml", Workflow: []byte(release)})
	if refusal, ok := errors.AsType[*proto.Error](err); ok {
		fmt.Println(refusal.Code, refusal.Problems[0])
	}
	// Output:
	// invalid release.yaml:6:12: parameter "version" is required. Give it with --param version=VALUE
}

func exampleGateway() (client.Credentials, func()) {
	home, err := os.MkdirTemp("", "example")
	check(err)
	g, err := gateway.Start(context.Background(), gateway.Config{Home: home, Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	check(err)
	return g.Owner, func() { check(errors.Join(g.Close(), os.RemoveAll(home))) }
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
