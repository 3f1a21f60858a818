// Command subscribe prints a run's events until it ends:
//
//	AXCREW_URL=... AXCREW_TOKEN=... go run ./docs/examples/subscribe RUN
//
// It shows the bare protocol. Package crewd/client also resumes, and knows pins.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: subscribe RUN")
	}
	if err := follow(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func follow(ctx context.Context, run string) error {
	socket, _, err := websocket.Dial(ctx, os.Getenv("AXCREW_URL")+"/api/ws?run="+url.QueryEscape(run),
		&websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + os.Getenv("AXCREW_TOKEN")}}})
	if err != nil {
		return err
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(16 << 20) // an approval can carry a diff
	for {
		var event struct {
			Seq  uint64 `json:"seq"`
			Kind string `json:"kind"`
		}
		if err := wsjson.Read(ctx, socket, &event); err != nil {
			return err
		}
		fmt.Println(event.Seq, event.Kind)
		if event.Kind == "run.completed" || event.Kind == "run.failed" || event.Kind == "run.cancelled" {
			return nil
		}
	}
}
