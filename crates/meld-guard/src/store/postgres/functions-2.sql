-- The statements that every group of calls runs. In functions, the server plans them once for each connection, as it
-- would prepared statements, which a pooler may not pass on. A plan that is made while the tables are still empty must
-- use their indexes all the same, hence the settings.

-- Gives a row for each place whose locks were all free, with a new record number.
CREATE FUNCTION meld_try_locks(places INT[], keys BIGINT[]) RETURNS TABLE (locked INT, drawn BIGINT)
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$ BEGIN
    RETURN QUERY SELECT place, nextval('meld_numbers') FROM unnest(places, keys) AS wanted (place, key) GROUP BY place
        HAVING bool_and(pg_try_advisory_xact_lock(key # 'meld_seal'::regclass::bigint)) IS NOT FALSE;
END $$;

-- For each counter: where its window starts, its last row, and the first row after that start. The time is reckoned as
-- the guard's clock will reckon it. If the two differ, the guard only reads that row again.
CREATE FUNCTION meld_read_usage(keys TEXT[], windows BIGINT[], given BIGINT, started BIGINT, min_shift BIGINT)
RETURNS TABLE (counter_key TEXT, window_start BIGINT, last_time BIGINT, last_before TEXT, last_after TEXT,
    first_time BIGINT, first_before TEXT, first_after TEXT)
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    shift BIGINT := (extract(epoch FROM clock_timestamp()) * 1000)::bigint - started;
    moment BIGINT := given + CASE WHEN abs(shift) < min_shift THEN 0 ELSE shift END;
BEGIN
    RETURN QUERY SELECT wanted.key, greatest(last.time, moment) - length, last.*, first.*
    FROM unnest(keys, windows) AS wanted (key, length)
    LEFT JOIN LATERAL (SELECT time, before, after FROM meld_usage WHERE key = wanted.key
        ORDER BY time DESC LIMIT 1) AS last ON true
    LEFT JOIN LATERAL (SELECT time, before, after FROM meld_usage WHERE key = wanted.key
        AND time > greatest(last.time, moment) - length ORDER BY time LIMIT 1) AS first ON true;
END $$;

-- A row for each document. Each also has the schema's version, the server's clock, and the time of the last record.
CREATE FUNCTION meld_read_documents(shelves TEXT[], keys TEXT[])
RETURNS TABLE (schema_version BIGINT, clock BIGINT, last_time BIGINT, its_shelf TEXT, its_key TEXT, its_body TEXT)
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$ BEGIN
    RETURN QUERY SELECT (SELECT max(version) FROM meld_seal),
        (SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint),
        (SELECT time FROM meld_audit ORDER BY number DESC LIMIT 1),
        shelf, key, (SELECT body FROM meld_documents WHERE shelf = wanted.shelf AND key = wanted.key)
    FROM unnest(shelves, keys) AS wanted (shelf, key);
END $$;

CREATE FUNCTION meld_write_usage(keys TEXT[], times BIGINT[], befores TEXT[], afters TEXT[], agents BYTEA[], names BYTEA[])
RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$ BEGIN
    INSERT INTO meld_usage SELECT * FROM unnest(keys, times, befores, afters, agents, names)
        ON CONFLICT (key, time) DO UPDATE SET after = excluded.after;
END $$;

-- The numbers are in rising order.
CREATE FUNCTION meld_write_records(drawn BIGINT[], bodies TEXT[], digests TEXT[], times BIGINT[], kinds TEXT[],
    agents BYTEA[], actions BYTEA[])
RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$ BEGIN
    INSERT INTO meld_receipts VALUES (drawn[cardinality(drawn)], drawn);
    INSERT INTO meld_audit (number, body, hash, time, kind, agent, action)
        SELECT * FROM unnest(drawn, bodies, digests, times, kinds, agents, actions);
END $$;
