package kms

import (
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

type aliasProperties struct {
	AliasName   string `cfn:",required"`
	TargetKeyID string `cfn:"TargetKeyId,required"`
}

type aliasCall = kit.Call[*kms.Client, aliasProperties]

func alias() kit.Type[*kms.Client, aliasProperties] {
	return kit.Type[*kms.Client, aliasProperties]{
		Facts: kit.Facts{Creation: kit.Refuses, Eventual: true, Name: &kit.Name{Property: "AliasName", Max: 256}},
		Validate: func(p *aliasProperties) error {
			if !strings.HasPrefix(p.AliasName, "alias/") || strings.HasPrefix(p.AliasName, "alias/aws/") {
				return errors.New("AliasName must start with alias/, and not with alias/aws/")
			}
			return nil
		},
		Create: func(c *aliasCall) error {
			return kit.Err(c.Client.CreateAlias(c.Ctx, kit.To[*kms.CreateAliasInput](c.Props)))
		},
		Read: readAlias,
		Update: func(c *aliasCall) error {
			return kit.Err(c.Client.UpdateAlias(c.Ctx, kit.To[*kms.UpdateAliasInput](c.Props)))
		},
		Delete: func(c *aliasCall) error {
			return kit.Err(c.Client.DeleteAlias(c.Ctx, &kms.DeleteAliasInput{AliasName: &c.ID}))
		},
	}
}

// readAlias lists, since DescribeKey would need the leave of whichever key has the alias.
func readAlias(c *aliasCall) (*aliasProperties, error) {
	pages := kms.NewListAliasesPaginator(c.Client, &kms.ListAliasesInput{Limit: new(int32(100))})
	live, err := paging.First(c.Ctx, pages, func(page *kms.ListAliasesOutput) []types.AliasListEntry { return page.Aliases },
		func(each types.AliasListEntry) bool { return aws.ToString(each.AliasName) == c.ID })
	if err != nil {
		return nil, err
	}
	if live == nil {
		return nil, kit.NotFound()
	}
	p := kit.To[*aliasProperties](*live)
	if kit.NamesKey(p.TargetKeyID, c.Props.TargetKeyID) {
		p.TargetKeyID = c.Props.TargetKeyID
	}
	return p, nil
}
