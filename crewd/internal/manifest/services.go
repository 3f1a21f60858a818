package manifest

import (
	"slices"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

type service struct {
	pos
	Name    text     `json:"name"`
	Run     text     `json:"run,omitzero" jsonschema:"A script that starts it. With an image, it takes the place of the image's command."`
	Image   text     `json:"image,omitzero" jsonschema:"A container image."`
	Env     env      `json:"env,omitzero"`
	Ready   text     `json:"ready,omitzero" jsonschema:"A script that succeeds once it is ready."`
	Timeout duration `json:"timeout,omitzero" jsonschema:"How long it has to become ready. The default is 1m."`
}

func checkServices(r *yamlfile.Report, services list[service]) {
	if len(services.items) > proto.MaxServices {
		r.Add(services.pos, "a task can have at most %d services", proto.MaxServices)
		return
	}
	var names []string
	for _, s := range services.items {
		switch {
		case !s.Name.Given():
			r.Add(s.Or(services.pos), "the service needs a name")
		case slices.Contains(names, s.Name.value):
			r.Add(s.Name.pos, "there is already a service named %.80q", s.Name.value)
		case !s.Run.Given() && !s.Image.Given():
			r.Add(s.pos, "the service needs run or image")
		default:
			checkName(r, s.Name)
		}
		names = append(names, s.Name.value)
		checkImage(r, s.Image)
		checkFilled(r, s.Run, "run")
		checkFilled(r, s.Ready, "ready")
		for _, v := range append(textsOf(&s.Env), s.Run, s.Ready) {
			if hasExpression(v) {
				r.Add(v.pos, "${{ }} is not allowed in services")
			}
		}
	}
}

func plannedServices(services []service) (all []proto.Service) {
	for _, s := range services {
		all = append(all, proto.Service{
			Name: s.Name.value, Run: s.Run.value, Image: s.Image.value, Env: s.Env.spec(), Ready: s.Ready.value, Timeout: s.Timeout.value,
		})
	}
	return all
}
