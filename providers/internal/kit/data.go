package kit

import (
	"context"
	"errors"

	"updraft/providers"
)

// HoldsData implements providers.DataChecker.
func (p *provider) HoldsData(ctx context.Context, req *providers.Request) (bool, error) {
	if p.def.holdsData == nil {
		return false, errors.ErrUnsupported
	}
	o, err := p.begin(ctx, req, "")
	if err != nil {
		return false, err
	}
	holds, err := p.def.holdsData(o)
	return holds, o.failReading("check", o.unlessMissing(err))
}
