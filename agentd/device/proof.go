package device

import (
	"context"
	"path/filepath"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/proof"
	"github.com/axcrew/axcrew/proto/sleep"
)

// reproveEvery is how often a proof that failed is made again. The cause may have been a full disk, or a git not yet installed.
const reproveEvery = 30 * time.Second

// prove tries the sandbox, and says what fails unless it has said so before.
func (d *daemon) prove(ctx context.Context) {
	p := proof.Make(ctx, d.backend, filepath.Join(d.disk.dir, "trial"))
	if last := d.proof.Swap(&p); p.Err() != nil && last == nil && ctx.Err() == nil {
		d.log.Warn("this device offers only what its sandbox has passed", "level", p.Level(), "why", p.Err())
	}
}

func (d *daemon) reprove() {
	for d.proof.Load().Err() != nil && sleep.For(d.work, reproveEvery) {
		d.prove(d.work)
	}
}
