package template

import (
	"cmp"

	"updraft/engine/value"
	"updraft/events"
)

func (s *site) availabilityZones(f Entry) any {
	region, ok := s.publicText(f.Value, "the region of Fn::GetAZs")
	if !ok {
		return value.Unknown{}
	}
	region = cmp.Or(region, s.in.Scope.Region)
	zones := s.account.zones(region)
	if zones.err != nil {
		return s.refuse(events.CodeLookupFailed, f.Line, "list the availability zones of %s: %v", region, zones.err)
	}
	return s.counted(f.Line, listOf(zones.value))
}

func listOf(texts []string) []any {
	out := make([]any, len(texts))
	for i, text := range texts {
		out[i] = text
	}
	return out
}

// readOtherStack is Fn::ImportValue and Fn::GetStackOutput.
func (s *site) readOtherStack(f Entry) any {
	switch {
	case s.inCondition:
		return s.refuse(events.CodeInvalidFunction, f.Line, "%s cannot be used in Conditions; pass the value as a parameter", f.Key)
	case f.Key == "Fn::ImportValue":
		return s.importValue(f)
	}
	return s.stackOutput(f)
}

func (s *site) importValue(f Entry) any {
	name, ok := s.publicText(f.Value, "the name in Fn::ImportValue")
	if !ok {
		return value.Unknown{}
	}
	if exporter, hinted := s.hints.exporters[name]; hinted {
		s.loadHinted(exporter)
	}
	// An export of a nested stack in the same graph does not exist yet, so it is read as that stack's output is.
	if own := s.exports[name]; own != nil && own.stack != s.stack {
		s.needs = append(s.needs, own.stack.address)
		return s.counted(f.Line, own.value)
	}
	s.imports[name] = true
	found := s.account.export(name)
	switch {
	case found.err != nil:
		return s.refuse(events.CodeLookupFailed, f.Line, "read the export %s: %v", name, found.err)
	case !found.found:
		return s.refuse(events.CodeExportNotFound, f.Line, "no export named %q exists in this account and region; deploy the stack that exports it first", name)
	}
	return s.counted(f.Line, found.value)
}

func (s *site) stackOutput(f Entry) any {
	var ref OutputRef
	fields := map[string]*string{"StackName": &ref.Stack, "OutputName": &ref.Output, "Region": &ref.Region, "RoleArn": &ref.RoleARN}
	if !s.onlyKeys(f.Value, "an argument of Fn::GetStackOutput", sortedKeys(fields)...) {
		return value.Unknown{}
	}
	for _, entry := range f.Value.Entries {
		var ok bool
		if *fields[entry.Key], ok = s.publicText(entry.Value, "the "+entry.Key+" of Fn::GetStackOutput"); !ok {
			return value.Unknown{}
		}
	}
	found := s.account.stackOutput(ref)
	switch {
	case found.err != nil:
		return s.refuse(events.CodeLookupFailed, f.Line, "read the output %s of the stack %s: %v", ref.Output, ref.Stack, found.err)
	case !found.found:
		return s.refuse(events.CodeStackOutputNotFound, f.Line, "there is no stack %s with an output %s in %s; deploy it first",
			ref.Stack, ref.Output, cmp.Or(ref.Region, s.in.Scope.Region))
	}
	return s.counted(f.Line, found.value)
}
