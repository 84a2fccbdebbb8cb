package route53

import (
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

// batch is one operation on the records of a record set or a group, which Route 53 applies all or not at all.
//
// Records have no tags, so ownership goes by these rules. A new record is sent as CREATE, which fails if the
// place is taken. Only a place that state has, for this resource or for one that is leaving the stack, is
// overwritten. A record is deleted only while it has the values that we wrote.
type batch struct {
	*kit.Operation
	client *route53.Client
	want   *groupProperties
	priors []*groupProperties
}

// known lists the wanted records, and then those that only a prior has.
func (b batch) known() []record {
	var all []record
	seen := map[string]bool{}
	for _, group := range append([]*groupProperties{b.want}, b.priors...) {
		for _, r := range group.RecordSets {
			if !seen[r.key()] {
				all, seen[r.key()] = append(all, r), true
			}
		}
	}
	return all
}

func (b batch) claim(r record) string { return kit.JoinID(b.knownZone(), r.key()) }

func (b batch) claims() []string {
	var claims []string
	for _, r := range b.want.RecordSets {
		claims = append(claims, b.claim(r))
	}
	slices.Sort(claims)
	return claims
}

func (b batch) held(r record) bool { return b.Held(b.claim(r)) }

// recorded tells whether an operation that finished gave this resource the place of r.
func (b batch) recorded(r record) bool {
	return len(b.priors) > 0 && b.priors[0].records()[r.key()].Name != ""
}

// written tells whether a live record has values that this resource wrote or tried to.
func (b batch) written(live record) bool {
	return slices.ContainsFunc(b.priors, func(prior *groupProperties) bool { return live.is(prior.records()[live.key()]) })
}

func (b batch) mayOverwrite(live record) bool {
	return b.recorded(live) || b.held(live) || b.written(live)
}

func taken(live record) error {
	return kit.Errorf(providers.AlreadyExists, "%s already exists, and this stack does not hold it: delete it, or import it", live)
}

func foreign(live record) string {
	return live.String() + " was changed outside the stack, and may be someone else's now: accept the drift to have it deleted, or retain it"
}

// prepare refuses a place that is taken, so that what is found there later with our values is ours.
func (b batch) prepare() error {
	if b.Creating() || !slices.Equal(kit.Keys(b.want.zones()), kit.Keys(b.priors[0].zones())) {
		zone, err := b.declaredZone()
		if err != nil {
			return err
		}
		if b.State["zone"] = zone; !b.Creating() && zone != b.knownZone() {
			return kit.NotUpdatable("the hosted zone")
		}
	}
	fresh := slices.DeleteFunc(slices.Clone(b.want.RecordSets), func(r record) bool { return b.recorded(r) || b.held(r) })
	live, err := b.lookUp(fresh)
	if kit.IsNotFound(err) && b.Creating() {
		return kit.Failf("the account has no hosted zone %s", b.knownZone())
	}
	for _, r := range fresh {
		if set, ok := live[r.key()]; ok && !b.written(recordOf(set)) {
			return taken(r)
		}
	}
	return err
}

// write takes the zone to the wanted records.
func (b batch) write() error {
	if !b.Creating() && !b.Dirty() && kit.DocumentOf(b.want.RecordSets) == kit.DocumentOf(b.priors[0].RecordSets) {
		b.Settled() // Only the comment changed, which belongs to no record.
		return nil
	}
	live := map[string]types.ResourceRecordSet{}
	if !b.Creating() || b.Request.Resumed || slices.ContainsFunc(b.want.RecordSets, b.held) {
		var err error
		if live, err = b.lookUp(b.known()); err != nil {
			return err
		}
	}
	changes, err := b.deletions(b.known()[len(b.want.RecordSets):], live)
	if err != nil {
		return err
	}
	for _, r := range b.want.RecordSets {
		switch set, exists := live[r.key()]; {
		case !exists:
			changes = append(changes, types.Change{Action: types.ChangeActionCreate, ResourceRecordSet: r.forAPI()})
		case recordOf(set).is(r):
		case !b.mayOverwrite(recordOf(set)):
			return taken(r)
		case !b.Dirty() && b.recorded(r) && b.priors[0].records()[r.key()].is(r):
			// It has drifted, and this update is not about it.
		case routing(recordOf(set)) != routing(r):
			changes = append(changes, types.Change{Action: types.ChangeActionDelete, ResourceRecordSet: &set},
				types.Change{Action: types.ChangeActionCreate, ResourceRecordSet: r.forAPI()})
		default:
			changes = append(changes, types.Change{Action: types.ChangeActionUpsert, ResourceRecordSet: r.forAPI()})
		}
	}
	err = b.send(changes)
	if kit.Code(err) == "InvalidChangeBatch" && strings.Contains(err.Error(), "but it already exists") {
		return kit.Errorf(providers.AlreadyExists, "%w", kit.Classify(err, nil).Err)
	}
	return err
}

// routing stands for a record's routing policy, which UPSERT cannot change.
func routing(r record) [7]bool {
	return [7]bool{
		r.Weight != nil, r.Region != "", r.Failover != "", aws.ToBool(r.MultiValueAnswer),
		r.GeoLocation != nil, r.GeoProximityLocation != nil, r.CidrRoutingConfig != nil,
	}
}

// deletions removes those of the records that are there and ours.
func (b batch) deletions(records []record, live map[string]types.ResourceRecordSet) ([]types.Change, error) {
	var changes []types.Change
	for _, r := range records {
		switch set, exists := live[r.key()]; {
		case !exists:
		case b.written(recordOf(set)):
			changes = append(changes, types.Change{Action: types.ChangeActionDelete, ResourceRecordSet: &set})
		case b.recorded(r):
			return nil, kit.Failf("%s", foreign(r))
		}
	}
	return changes, nil
}

// leaving lists the records that a delete is about: not those that another resource has taken over.
func (b batch) leaving() []record { return slices.DeleteFunc(b.known(), b.held) }

// remove first tries the recorded values, which Route 53 checks, and looks at the zone only if they fail.
func (b batch) remove() error {
	leaving := b.leaving()
	if !b.Dirty() {
		var changes []types.Change
		for _, r := range leaving {
			changes = append(changes, types.Change{Action: types.ChangeActionDelete, ResourceRecordSet: r.forAPI()})
		}
		if err := b.send(changes); !strings.HasPrefix(kit.Code(err), "Invalid") {
			return err
		}
	}
	live, err := b.lookUp(leaving)
	if err != nil {
		return err
	}
	changes, err := b.deletions(leaving, live)
	if err != nil {
		return err
	}
	return b.send(changes)
}

func (b batch) obstacles() ([]string, error) {
	leaving := b.leaving()
	live, err := b.lookUp(leaving)
	var obstacles []string
	for _, r := range leaving {
		if set, exists := live[r.key()]; exists && b.recorded(r) && !b.written(recordOf(set)) {
			obstacles = append(obstacles, foreign(r))
		}
	}
	return obstacles, err
}

// send makes one attempt, so that "already exists" can only mean that the record is someone else's.
func (b batch) send(changes []types.Change) error {
	defer awaitUnderFullWait(b.Operation)
	zone, err := b.zone()
	if err != nil || len(changes) == 0 {
		return err
	}
	// Deletions come first: a name may go from an address to a CNAME, and a routing policy is that of all its sets.
	slices.SortStableFunc(changes, func(x, y types.Change) int { return rank(x) - rank(y) })
	out, err := b.client.ChangeResourceRecordSets(b.Ctx, &route53.ChangeResourceRecordSetsInput{
		HostedZoneId: &zone, ChangeBatch: &types.ChangeBatch{Changes: changes, Comment: kit.Optional(b.want.Comment)},
	}, func(options *route53.Options) { options.Retryer = aws.NopRetryer{} })
	if err == nil {
		noteChange(b.Operation, out.ChangeInfo)
	}
	return withReasons(err)
}

func rank(change types.Change) int {
	if change.Action == types.ChangeActionDelete {
		return 0
	}
	return 1
}

// withReasons brings out the list of reasons that a refused batch may have in place of a message.
func withReasons(err error) error {
	if refusal, ok := errors.AsType[*types.InvalidChangeBatch](err); ok && len(refusal.Messages) > 0 {
		refusal.Message = aws.String(strings.Join(refusal.Messages, "; "))
	}
	return err
}
