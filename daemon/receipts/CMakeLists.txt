target_sources(brig_daemon PRIVATE
    journal_importer.c journal_watcher.c ledger.c ledger_segments.c receipt.c receipt_key.c
    receipts.c signer.c throttle.c verify.c)
