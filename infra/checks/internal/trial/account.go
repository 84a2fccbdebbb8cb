package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol/types"

	"updraft/engine/route"
	"updraft/engine/state"
	"updraft/engine/value"
	"updraft/schema"
)

// Account looks at what the account holds, through Cloud Control.
type Account struct{ client *cloudcontrol.Client }

// NewAccount makes no call.
func NewAccount(cfg aws.Config) Account { return Account{cloudcontrol.NewFromConfig(cfg)} }

// Readable reports whether Cloud Control can say what the account holds of a type.
func Readable(typeName string) bool {
	facts := schema.Lookup(typeName)
	return facts != nil && facts.Provisionable && !route.Inert(typeName) && !route.Custom(typeName)
}

// Read returns nil for a resource that is not in the account.
func (a Account) Read(ctx context.Context, typeName, id string) (value.Map, error) {
	out, err := a.client.GetResource(ctx, &cloudcontrol.GetResourceInput{TypeName: &typeName, Identifier: &id})
	if _, absent := errors.AsType[*types.ResourceNotFoundException](err); absent {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", id, err)
	}
	var live value.Map
	return live, json.Unmarshal([]byte(aws.ToString(out.ResourceDescription.Properties)), &live)
}

// Remove frees the names of what a stack left in the account, for the stacks that follow.
func (a Account) Remove(ctx context.Context, retained []state.Retained) error {
	for _, left := range retained {
		if !Readable(left.Type) {
			continue
		}
		_, err := a.client.DeleteResource(ctx, &cloudcontrol.DeleteResourceInput{TypeName: &left.Type, Identifier: &left.PhysicalID})
		for live, wait := (value.Map{}), time.Millisecond; err == nil && live != nil; wait = min(2*wait, time.Second) {
			time.Sleep(wait)
			live, err = a.Read(ctx, left.Type, left.PhysicalID)
		}
		if err != nil {
			return fmt.Errorf("remove the retained %s: %w", left.Address, err)
		}
	}
	return nil
}
