# Sets the simulator's counts beside ncu's: awk -f profile.awk COUNTS NCU_CSV
# A difference is listed. It fails only if ncu lacks a count.

FNR == NR { row[++rows] = $0; next }

/^"/ {
    fields = split(substr($0, 2, length($0) - 2), field, "\",\"")
    if (field[1] == "ID") {
        for (i = 1; i <= fields; i++) column[field[i]] = i
        next
    }
    value = field[column["Metric Value"]]
    gsub(/,/, "", value)
    # The profile counts both forms of a kernel under its name.
    kernel = field[column["Kernel Name"]]
    sub(/[$]compact$/, "", kernel)
    if (value ~ /^[0-9]/) measured[kernel, field[column["Metric Name"]]] += value
}

END {
    printf "%-24s %-22s %12s %12s\n", "kernel", "count", "simulator", "ncu"
    for (i = 1; i <= rows; i++) {
        split(row[i], ours, " ")
        if ((ours[1], ours[3]) in measured) {
            theirs = measured[ours[1], ours[3]]
            printf "%-24s %-22s %12.0f %12.0f%s\n", ours[1], ours[2], ours[4], theirs, theirs == ours[4] + 0 ? "" : "  differs"
        } else {
            printf "%-24s %-22s %12.0f %12s\n", ours[1], ours[2], ours[4], "missing"
            missing = 1
        }
    }
    exit missing
}
