package api

import (
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/axcrew/axcrew/proto"
)

// takesBody reports whether a route whose input is In reads the request's body.
func takesBody[In any]() bool {
	return slices.ContainsFunc([]string{"Body", "RawBody", "Upload"}, func(name string) bool {
		_, found := reflect.TypeFor[In]().FieldByName(name)
		return found
	})
}

// refuseBody keeps a route that takes no body from ignoring one. What some clients send for nothing is let through.
func refuseBody(ctx huma.Context, next func(huma.Context)) {
	const longestNothing = 16
	if r, w := humachi.Unwrap(ctx); r.ContentLength != 0 {
		start, _ := io.ReadAll(io.LimitReader(r.Body, longestNothing+1))
		if len(start) > longestNothing || !slices.Contains([]string{"", "{}", "null"}, strings.Join(strings.Fields(string(start)), "")) {
			WriteError(w, proto.Errorf(proto.CodeInvalid, "%s %s takes no body", r.Method, ctx.Operation().Path).
				WithHint("/api/openapi.json says what each route takes."))
			return
		}
	}
	next(ctx)
}
