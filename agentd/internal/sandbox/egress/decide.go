package egress

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
)

// Reason says why a target was refused.
type Reason string

// The reasons. Each reads on from the target's name.
const (
	Unlisted     Reason = "is not in this task's egress list"
	Denied       Reason = "is not approved"
	AboveCeiling Reason = "is not allowed by this device's crew.egress setting"
	Private      Reason = "is not public, so this device's crew.egress setting must list its whole name or its address"
)

// Refusal is the error for a connection that the policy forbids.
type Refusal struct {
	Target Target
	Reason Reason
}

func (r *Refusal) Error() string { return fmt.Sprintf("egress refused: %s %s", r.Target, r.Reason) }

// decide returns the addresses at which t may be reached. A name is looked up
// only if it could still be allowed, because a look-up itself carries data out.
// If only the upstream proxy can resolve an allowed name, the result is empty.
func (p *Proxy) decide(ctx context.Context, t Target, upstream bool) ([]netip.Addr, error) {
	policy := p.Policy
	policy.own = append(ownAddresses(), policy.own...)
	var byName netip.Addr
	literal, _ := netip.ParseAddr(t.Host)
	addresses := []netip.Addr{literal}
	if !literal.IsValid() {
		listed := policy.allows(t, byName)
		if !policy.permits(t, byName) && !policy.mayCover(policy.Ceiling, policy.Allow, t) {
			if !listed && !hasNetwork(policy.Allow, t) && hasNetwork(policy.Ceiling, t) { // listing it may be enough
				return nil, &Refusal{t, Unlisted}
			}
			return nil, &Refusal{t, AboveCeiling}
		}
		if !listed && !policy.mayCover(policy.Allow, policy.Ceiling, t) {
			if err := p.ask(ctx, t); err != nil {
				return nil, err
			}
			listed = true
		}
		var err error
		if addresses, err = p.resolve(ctx, t.Host); err != nil {
			if upstream && policy.permits(t, byName) && (listed || p.ask(ctx, t) == nil) {
				return nil, nil
			}
			return nil, err
		}
	}
	addresses = slices.DeleteFunc(addresses, func(a netip.Addr) bool { return !policy.permits(t, a) })
	if len(addresses) == 0 && policy.permits(t, byName) {
		return nil, &Refusal{t, Private}
	} else if len(addresses) == 0 {
		return nil, &Refusal{t, AboveCeiling}
	}
	if allowed := slices.DeleteFunc(slices.Clone(addresses), func(a netip.Addr) bool { return !policy.allows(t, a) }); len(allowed) > 0 {
		return allowed, nil
	}
	return addresses, p.ask(ctx, t)
}

func (p *Proxy) resolve(ctx context.Context, host string) (addresses []netip.Addr, err error) {
	if p.Resolve != nil {
		addresses, err = p.Resolve(ctx, host)
	} else {
		addresses, err = net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	}
	plain := make([]netip.Addr, len(addresses))
	for i, address := range addresses {
		plain[i] = address.Unmap().WithZone("")
	}
	return plain, err
}

// question is one call of Ask, whose answer every connection to that target shares.
type question struct {
	answered chan struct{}
	allowed  bool
}

// ask outlasts the connection that caused it: a person may answer after the
// client has given up, and the client's next try should then succeed.
func (p *Proxy) ask(ctx context.Context, t Target) error {
	if p.Ask == nil {
		return &Refusal{t, Unlisted}
	}
	const maxQuestions = 256
	p.mu.Lock()
	q, asked := p.questions[t]
	if !asked && len(p.questions) < maxQuestions && p.ctx.Err() == nil {
		q = &question{answered: make(chan struct{})}
		p.questions[t] = q
		p.work.Go(func() {
			defer close(q.answered)
			q.allowed = p.Ask(p.ctx, t)
		})
	}
	p.mu.Unlock()
	if q == nil {
		return &Refusal{t, Unlisted}
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-q.answered:
	}
	if !q.allowed {
		return &Refusal{t, Denied}
	}
	return nil
}
