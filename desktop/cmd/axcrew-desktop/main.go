//go:build desktop

// Command axcrew-desktop is the dashboard in a window. It needs the tags
// desktop and production and, on Linux, webkit2_41: see docs/dashboard.md.
package main

import (
	"context"
	"log"
	"sync"

	"github.com/wailsapp/wails/v2"
	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/options/assetserver"

	"github.com/axcrew/axcrew/desktop/internal/app"
	"github.com/axcrew/axcrew/pairing"
)

func main() {
	if err := run(func(context.Context) {}); err != nil {
		log.Fatal(err)
	}
}

// run shows the window until it is closed. opened is given the context by which Wails finds it.
func run(opened func(context.Context)) error {
	home, err := pairing.Home()
	if err != nil {
		return err
	}
	w := &window{}
	dashboard, err := app.Open(home, w)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel()
	return wails.Run(&options.App{
		Title: "AXCrew", Width: 1240, Height: 820, MinWidth: 380, MinHeight: 480,
		AssetServer: &assetserver.Options{Handler: dashboard},
		OnStartup: func(frontend context.Context) {
			w.start(frontend, dashboard)
			watching.Go(func() { dashboard.Watch(ctx) })
			opened(frontend)
		},
	})
}
