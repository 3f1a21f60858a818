package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/manifest"
	"github.com/axcrew/axcrew/proto"
)

// ResourcePath is the parameters of the routes about one saved resource.
type ResourcePath struct {
	Name     string `path:"name"`
	Atespace string `query:"atespace" doc:"The default is default."`
}

func (p ResourcePath) ref(kind proto.Kind) proto.Ref {
	return proto.Ref{Kind: kind, Atespace: cmp.Or(p.Atespace, proto.DefaultAtespace), Name: p.Name}
}

func (s *server) routeResources() {
	handle(s, route{
		pattern: "POST /api/apply", id: "apply", summary: "Save all the resources of a file, or none",
		right: access.Save, maxBody: proto.MaxAppliedBytes + 2,
	}, s.apply)

	handle(s, route{
		pattern: "POST /api/workflows/{name}/runs", id: "runWorkflow", summary: "Start a run of a saved workflow, or join the one with the same key",
		right: access.Submit, status: http.StatusCreated, maxBody: proto.MaxRunRequestBytes,
	}, func(ctx context.Context, in *struct {
		RunOptions
		Name string `path:"name"`
		Body *proto.RunRequest
	}) (*submitted, error) {
		saved, err := s.Resources.Catalog().Get(ResourcePath{in.Name, in.Atespace}.ref(proto.KindWorkflow))
		if err != nil {
			return nil, err
		}
		return s.submitWith(ctx, &submission{RunOptions: in.RunOptions, FileName: FileName{in.Name}, RawBody: []byte(saved.Source)}, *cmp.Or(in.Body, &proto.RunRequest{}))
	})

	for _, kind := range proto.Kinds() {
		s.routeKind(kind)
	}
}

func (s *server) routeKind(kind proto.Kind) {
	name, path := string(kind), "/api/"+kind.Word()+"s"
	handle(s, route{pattern: "GET " + path, id: "list" + name + "s", summary: "List the saved " + name + "s by name", right: access.Read},
		func(ctx context.Context, in *struct {
			Paging
			Atespace string `query:"atespace" doc:"The default is every atespace."`
		}) (*body[proto.Page[proto.Resource]], error) {
			saved, err := pageOf(s.Resources.Catalog().List(kind, in.Atespace), in.Paging)
			if err != nil {
				return nil, err
			}
			page := proto.Page[proto.Resource]{Items: make([]proto.Resource, len(saved.Body.Items)), Next: saved.Body.Next}
			for i := 0; i < len(page.Items) && err == nil; i++ {
				page.Items[i], err = s.Resources.Describe(ctx, saved.Body.Items[i])
			}
			return reply(page, err)
		})

	handle(s, route{pattern: "GET " + path + "/{name}", id: "get" + name, summary: "Describe a saved " + name, right: access.Read},
		func(ctx context.Context, in *ResourcePath) (*body[proto.Resource], error) {
			saved, err := s.Resources.Catalog().Get(in.ref(kind))
			if err != nil {
				return nil, err
			}
			return reply(s.Resources.Describe(ctx, saved))
		})

	handle(s, route{pattern: "DELETE " + path + "/{name}", id: "delete" + name, summary: "Delete a saved " + name, right: access.Save},
		func(ctx context.Context, in *ResourcePath) (*body[proto.Resource], error) {
			saved, err := s.Resources.Delete(ctx, in.ref(kind), actor(ctx))
			if err != nil {
				return nil, err
			}
			return reply(s.Resources.Describe(ctx, saved))
		})
}

func (s *server) apply(ctx context.Context, in *struct {
	File     string `query:"file" default:"manifest" maxLength:"1024" doc:"The name to use in messages about the body."`
	Atespace string `query:"atespace" doc:"For the documents that name none."`
	RawBody  []byte `contentType:"application/yaml"`
}) (*body[proto.Applied], error) {
	done, err := s.Resources.AwaitPlanning(ctx, len(in.RawBody))
	if err != nil {
		return nil, err
	}
	defer done()
	docs, warnings, err := manifest.Read(in.File, in.RawBody, manifest.Arguments{Atespace: in.Atespace, Saved: s.Resources.Catalog()})
	if err != nil {
		return nil, err
	}
	applied, err := s.Resources.Save(ctx, docs, actor(ctx), Origin{}.author(actor(ctx)))
	return reply(proto.Applied{Resources: applied, Warnings: warnings}, err)
}
