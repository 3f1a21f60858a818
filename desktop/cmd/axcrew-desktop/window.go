//go:build desktop

package main

import (
	"context"
	"html"
	"log"
	goruntime "runtime"
	"strings"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"github.com/axcrew/axcrew/desktop/internal/app"
)

// window is the native side of the app.
type window struct {
	// ctx is how Wails finds the window.
	ctx context.Context
}

func (w *window) start(ctx context.Context, dashboard *app.App) {
	w.ctx = ctx
	if err := runtime.InitializeNotifications(ctx); err != nil {
		log.Printf("approvals will raise no notification: %v", err)
		return
	}
	runtime.OnNotificationResponse(ctx, func(result runtime.NotificationResult) {
		if result.Error != nil {
			return
		}
		script := `location.hash = "#/";`
		if _, gateway, _ := strings.Cut(result.Response.ID, " "); dashboard.Show(gateway) {
			script += "location.reload();"
		}
		runtime.WindowExecJS(ctx, script)
		runtime.WindowUnminimise(ctx)
		runtime.WindowShow(ctx)
	})
}

func (w *window) Notify(n app.Notification) {
	if goruntime.GOOS == "linux" {
		n.Body = html.EscapeString(n.Body) // a notification server reads markup in it
	}
	allowed, err := runtime.RequestNotificationAuthorization(w.ctx) // macOS asks, the first time
	if allowed {
		err = runtime.SendNotification(w.ctx, runtime.NotificationOptions{ID: string(n.Request) + " " + n.Gateway, Title: n.Title, Body: n.Body})
	}
	if err != nil {
		log.Printf("cannot raise a notification: %v", err)
	}
}

func (w *window) ChooseFile(name string) (string, error) {
	return runtime.SaveFileDialog(w.ctx, runtime.SaveDialogOptions{Title: "Save the download", DefaultFilename: name})
}
