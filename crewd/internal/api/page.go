package api

import (
	"context"
	"strconv"

	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/proto"
)

// Paging is the parameters of every list. It is exported so that huma can fill it in.
type Paging struct {
	Cursor string `query:"cursor" doc:"The next field of the page before."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"10000"`
}

func (p Paging) forIndex() readmodel.Paging { return readmodel.Paging(p) }

// paged makes the handler of a route that lists all that it has, a page at a time.
func paged[T any](list func(context.Context) ([]T, error)) func(context.Context, *Paging) (*body[proto.Page[T]], error) {
	return func(ctx context.Context, in *Paging) (*body[proto.Page[T]], error) {
		all, err := list(ctx)
		if err != nil {
			return nil, err
		}
		return pageOf(all, *in)
	}
}

// pageOf cuts a page out of a list that is held in memory.
func pageOf[T any](all []T, p Paging) (*body[proto.Page[T]], error) {
	start := 0
	if p.Cursor != "" {
		var err error
		start, err = strconv.Atoi(p.Cursor)
		if err != nil || start < 0 {
			return nil, badCursor(p.Cursor)
		}
	}
	all = all[min(start, len(all)):]
	page := proto.Page[T]{Items: append([]T{}, all[:min(p.Limit, len(all))]...)}
	if len(all) > p.Limit {
		page.Next = strconv.Itoa(start + p.Limit)
	}
	return reply(page, nil)
}

func badCursor(cursor string) error {
	return proto.Errorf(proto.CodeInvalid, "%q is not a cursor of this list", cursor).WithHint("Use the next field of the page before.")
}
