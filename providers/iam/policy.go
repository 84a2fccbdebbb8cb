package iam

import (
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"

	"updraft/providers"
	"updraft/providers/compare"
	"updraft/providers/internal/kit"
)

type policyProperties struct {
	PolicyName     string       `cfn:",required"`
	PolicyDocument kit.Document `cfn:",required"`
	Roles          []string     `cfn:",unordered"`
	Users          []string     `cfn:",unordered"`
	Groups         []string     `cfn:",unordered"`
}

type policyCall = kit.Call[*iam.Client, policyProperties]

// policy is one inline policy on several roles, users and groups. IAM knows no such thing as a whole, so its id is
// a generated name, as in CloudFormation, and its claims say what it occupies.
func policy() kit.Type[*iam.Client, policyProperties] {
	return kit.Type[*iam.Client, policyProperties]{
		Facts: kit.Facts{Creation: kit.Repeats, Global: true, Eventual: true, Name: &kit.Name{Max: 128}},
		Validate: func(p *policyProperties) error {
			if len(p.placements()) == 0 {
				return errors.New("at least one of Roles, Users and Groups must name something")
			}
			return nil
		},
		ID: func(c *policyCall) string { return c.Name },
		Describe: func(c *policyCall) {
			c.Attr("Id", c.ID)
			c.Claims = kit.Keys(c.Props.placements())
		},
		Create: func(c *policyCall) error {
			places := c.Props.placements()
			return putPlacements(c, places, kit.Keys(places)[:1])
		},
		Settings: []kit.Setting[*iam.Client, policyProperties]{{Put: func(c *policyCall) error {
			places := c.Props.placements()
			return putPlacements(c, places, kit.Keys(places)[1:])
		}}},
		Read:   readPolicy,
		Update: updatePolicy,
		Delete: func(c *policyCall) error {
			places := recordedPlacements(c)
			return removePlacements(c, places, kit.Keys(places))
		},
	}
}

// placement is the policy on one role, user or group.
type placement struct {
	Kind, Holder, Name string
	Document           kit.Document
}

// placements are keyed by claim, in lower case, since IAM ignores the case of names.
func (p *policyProperties) placements() map[string]placement {
	places := map[string]placement{}
	for kind, holders := range map[string][]string{"role": p.Roles, "user": p.Users, "group": p.Groups} {
		for _, holder := range holders {
			places[strings.ToLower(kind+"/"+holder+"/"+p.PolicyName)] = placement{kind, holder, p.PolicyName, p.PolicyDocument}
		}
	}
	return places
}

func recordedPlacements(c *policyCall) map[string]placement {
	places := map[string]placement{}
	for _, prior := range c.Priors {
		for claim, place := range prior.placements() {
			places[claim] = place
		}
	}
	return places
}

// updatePolicy writes before it removes, so that a renamed policy never leaves its holders without it.
func updatePolicy(c *policyCall) error {
	put, remove := kit.Diff(c, (*policyProperties).placements)
	if err := putPlacements(c, put, kit.Keys(put)); err != nil {
		return err
	}
	return removePlacements(c, recordedPlacements(c), remove)
}

func putPlacements(c *policyCall, places map[string]placement, claims []string) error {
	for _, claim := range claims {
		at := places[claim]
		if err := at.holder(c).putInline(&at.Name, at.Document); err != nil {
			return err
		}
	}
	return nil
}

// removePlacements reports that the policy is missing only after it has tried every holder.
func removePlacements(c *policyCall, places map[string]placement, claims []string) error {
	var missing error
	for _, claim := range claims {
		if c.Held(claim) {
			continue
		}
		at := places[claim]
		err := at.holder(c).deleteInline(&at.Name)
		if kit.IsNotFound(err) {
			missing = err
		} else if err != nil {
			return err
		}
	}
	if c.Request.Op == providers.Delete {
		return missing
	}
	return nil
}

func (at placement) holder(c *policyCall) identity {
	return identityNamed(c.Ctx, c.Client, at.Kind, at.Holder)
}

// readPolicy lists the recorded holders that still have the policy. Where their documents differ, it gives one
// that has drifted.
func readPolicy(c *policyCall) (*policyProperties, error) {
	p, places := &policyProperties{PolicyName: c.Props.PolicyName}, c.Props.placements()
	holders := map[string]*[]string{"role": &p.Roles, "user": &p.Users, "group": &p.Groups}
	for _, claim := range kit.Keys(places) {
		at := places[claim]
		document, err := at.holder(c).getInline(&at.Name)
		if kit.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		*holders[at.Kind] = append(*holders[at.Kind], at.Holder)
		if p.PolicyDocument == "" || !compare.Policies(at.Document.Value(), document.Value()) {
			p.PolicyDocument = document
		}
	}
	if p.PolicyDocument == "" {
		return nil, kit.NotFound()
	}
	return p, nil
}
