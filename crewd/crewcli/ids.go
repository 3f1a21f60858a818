package crewcli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/proto"
)

// spellOut returns ID or ID/TASK with the whole of an ID that a person has cut short, or called last.
// An empty kind finds a run or an approval, but only a run has tasks.
func (s connection) spellOut(ctx context.Context, kind proto.IDKind, name string) (string, error) {
	short, _, hasTask := strings.Cut(name, "/")
	if hasTask && kind == "" {
		kind = proto.RunIDs
	}
	id, err := s.FindID(ctx, kind, short)
	return id + name[len(short):], err
}

// about is [connected] for a command whose first argument names a run or an approval. That reaches it spelt out.
func about(kind proto.IDKind, run func(ctx context.Context, s connection, args []string) error) func(*cobra.Command, []string) error {
	return connected(func(ctx context.Context, s connection, args []string) (err error) {
		if args[0], err = s.spellOut(ctx, kind, args[0]); err != nil {
			return err
		}
		return run(ctx, s, args)
	})
}
