package lint

import (
	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/lint/internal/contributors"
	"github.com/kubeheft/kubeheft/manifest"
)

var dataSize = Rule{
	ID:           "data-size",
	Title:        "A ConfigMap's or Secret's values must fit in 1 MiB",
	TakesBudget:  true,
	Unit:         manifest.Bytes,
	Fixes:        []manifest.FixID{manifest.FixSplitConfigMap},
	ofObject:     measureData,
	ofUpdate:     ofUpdateSizes(measureUpdatedData),
	contributors: contributors.Data,
	raiseLimit:   cannotBeRaised,
	Manual: `The values of a ConfigMap or a Secret may come to 1,048,576 bytes (limit key
data). They are counted after base64 is decoded, and without their keys. Past
that, the API server answers, for a ConfigMap and for a Secret:

    []: Too long: may not be more than 1048576 bytes
    data: Too long: may not be more than 1048576 bytes

No flag raises the limit. Spread the keys over several objects, which a projected
volume can mount as one folder, or compress the data, or put it in an image.

On an upgrade, the live object keeps the keys that another field manager wrote,
and a Secret keeps those that were removed from stringData. kubeheft diff counts
them. One replace removes them.
`,
}

func measureData(o appObject, write *budgets.Write) ([]measurement, error) {
	count, hasData := budgets.DataSize(write)
	if !hasData {
		return nil, nil
	}
	m := o.dataAmount(count)
	m.Advice = "Spread the keys over several objects; a projected volume can mount them as one folder."
	// Moving the other keys away would leave this object over the limit, or about as large as it is.
	if largest := budgets.LargestValue(write); largest > m.Limit || largest*10 > count.Amount*9 {
		m.Advice = "Compress the largest value, cut it into several files, or put it in an image."
	}
	return []measurement{m}, nil
}

func measureUpdatedData(o appObject, update *budgets.Update, sizes *budgets.UpdateSizes) []measurement {
	if sizes.Data.Amount == 0 || update.RecreatesIfInvalid {
		return nil
	}
	m := o.dataAmount(sizes.Data)
	m.Detail, m.Advice = "The live object keeps keys that this write does not remove.", howToDropLeftovers(o.app, sizes.MigratableManager)
	return []measurement{m}
}

func (o appObject) dataAmount(count budgets.Count) measurement {
	m := o.amount("The values", count, o.limits().Data)
	// The server's error for a ConfigMap names no field.
	m.Refusal = tooLong("[]", m.Limit)
	if o.ref.Kind == "Secret" {
		m.Refusal = tooLong("data", m.Limit)
	}
	return m
}
