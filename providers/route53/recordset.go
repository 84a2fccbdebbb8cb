package route53

import (
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/route53"

	"updraft/providers/internal/kit"
)

// The comment is that of a change, which Route 53 does not keep with the records.
type recordSetProperties struct {
	record
	Comment string `cfn:",writeonly"`
}

type groupProperties struct {
	zoneRef
	Comment    string `cfn:",writeonly"`
	RecordSets []record
}

type (
	recordSetCall = kit.Call[*route53.Client, recordSetProperties]
	groupCall     = kit.Call[*route53.Client, groupProperties]
)

func (p *recordSetProperties) asGroup() *groupProperties {
	return &groupProperties{p.zoneRef, p.Comment, []record{p.record}}
}

func (p *groupProperties) asGroup() *groupProperties { return p }

func (p *groupProperties) records() map[string]record { return kit.Keyed(p.RecordSets, record.key) }

// zones lists the distinct ways in which the group and its records name their zone.
func (p *groupProperties) zones() map[string]zoneRef {
	refs := []zoneRef{p.zoneRef}
	for _, r := range p.RecordSets {
		refs = append(refs, r.zoneRef)
	}
	zones := kit.Keyed(refs, func(ref zoneRef) string { return ref.HostedZoneId + ref.HostedZoneName })
	delete(zones, "")
	return zones
}

func (p *groupProperties) validate() error {
	if len(p.zones()) == 0 {
		return errors.New("HostedZoneId or HostedZoneName is required")
	}
	for _, ref := range p.zones() {
		if ref.HostedZoneId != "" && ref.HostedZoneName != "" {
			return errors.New("HostedZoneId and HostedZoneName exclude each other: remove one")
		}
	}
	if len(p.records()) < len(p.RecordSets) {
		return errors.New("two of RecordSets have the same Name, Type and SetIdentifier: merge them")
	}
	for index, r := range p.RecordSets {
		if err := r.validate(); err != nil && len(p.RecordSets) > 1 {
			return fmt.Errorf("RecordSets.%d: %w", index, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// recordType declares what a record set and a group share. The id starts with the zone's, and ends with name.
func recordType[P any](asGroup func(*P) *groupProperties, name func(batch) string) (kit.Type[*route53.Client, P], func(*kit.Call[*route53.Client, P]) batch) {
	type call = kit.Call[*route53.Client, P]
	of := func(c *call) batch {
		b := batch{Operation: c.Operation, client: c.Client, want: asGroup(kit.WithoutResets(c))}
		for _, prior := range c.Priors {
			b.priors = append(b.priors, asGroup(prior))
		}
		return b
	}
	id := func(c *call) string {
		if b := of(c); b.knownZone() != "" && name(b) != "" {
			return kit.JoinID(b.knownZone(), name(b))
		}
		return ""
	}
	return kit.Type[*route53.Client, P]{
		Facts:    kit.Facts{Creation: kit.Repeats, Global: true, Poll: kit.Poll{Every: 5 * time.Second, Optional: true}},
		Validate: func(p *P) error { return asGroup(p).validate() },
		Prepare:  func(c *call) error { return of(c).prepare() },
		ID:       id,
		Describe: func(c *call) {
			c.ID = id(c)
			c.Attr("Id", c.ID)
			c.Claims = of(c).claims()
		},
		Create:    func(c *call) error { return of(c).write() },
		Update:    func(c *call) error { return of(c).write() },
		Delete:    func(c *call) error { return of(c).remove() },
		Obstacles: func(c *call) ([]string, error) { return of(c).obstacles() },
		Status: func(c *call) (kit.Status, error) {
			return propagation(c.Operation, c.Client, func() error { return kit.Err(of(c).read()) })
		},
	}, of
}

func recordSet() kit.Type[*route53.Client, recordSetProperties] {
	t, of := recordType((*recordSetProperties).asGroup, func(b batch) string { return b.want.RecordSets[0].key() })
	describe := t.Describe
	t.Describe = func(c *recordSetCall) {
		describe(c)
		c.Ref = c.Props.Name
	}
	t.Read = func(c *recordSetCall) (*recordSetProperties, error) {
		found, err := of(c).read()
		if err != nil {
			return nil, err
		}
		return &recordSetProperties{record: found[0]}, nil
	}
	return t
}

func recordSetGroup() kit.Type[*route53.Client, groupProperties] {
	t, of := recordType((*groupProperties).asGroup, groupName)
	describe := t.Describe
	t.Describe = func(c *groupCall) {
		describe(c)
		c.Ref = c.Part(1)
	}
	t.Read = func(c *groupCall) (*groupProperties, error) {
		found, err := of(c).read()
		return &groupProperties{zoneRef: c.Props.zoneRef, RecordSets: found}, err
	}
	return t
}

// groupName makes up a name at create, since Route 53 knows no groups. An import may give any.
func groupName(b batch) string {
	if b.ID != "" {
		return kit.After("|")(b.ID)
	}
	if b.Owner == "" {
		return ""
	}
	return b.Request.LogicalID + "-" + b.Owner[:12]
}
