package crewcli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/download"
)

func artifactsCommand() *cobra.Command {
	var (
		dir string
		f   format
	)
	cmd := &cobra.Command{
		Use:     "artifacts RUN[/TASK]",
		Short:   "List or download the files that tasks kept",
		Example: "  axcrew artifacts run_k3v7q2m5xw4a\n  axcrew artifacts run_k3v7q2m5xw4a/build --download dist",
		Args:    cobra.ExactArgs(1),
		RunE: about(proto.RunIDs, func(ctx context.Context, s connection, args []string) error {
			id, task := splitTask(args[0])
			artifacts, err := client.Collect(s.Artifacts(ctx, id, task))
			if err == nil && dir != "" {
				err = s.download(ctx, id, artifacts, dir)
			}
			switch {
			case err != nil:
				return err
			case f != "":
				return s.encode(f, append([]proto.Artifact{}, artifacts...))
			case len(artifacts) == 0:
				s.tell("%s has no artifacts.", args[0])
				return nil
			}
			rows := [][]string{{"TASK", "PATH", "BYTES", "SHA-256"}}
			for _, a := range artifacts {
				rows = append(rows, []string{a.Task, a.Path, strconv.FormatInt(a.Size, 10), a.SHA256})
			}
			if dir == "" {
				defer s.tell("To get them: axcrew artifacts %s --download DIR", args[0])
			}
			return s.print(display.Table(rows))
		}),
	}
	cmd.Flags().StringVar(&dir, "download", "", "save each as `DIR`/TASK/PATH")
	f.addTo(cmd)
	return cmd
}

func (s connection) download(ctx context.Context, id proto.RunID, artifacts []proto.Artifact, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, a := range artifacts {
		err := download.SaveArtifact(root, a.Task, a, func(file *os.File) error { return s.Download(ctx, id, proto.ObjectBlob, a.SHA256, file) })
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists, and is left as it is\nDownload into another folder", filepath.Join(dir, a.Task, a.Path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
